from support.reading import until


async def test_the_thumb_follows_the_chat_back_to_its_end(using, start):
    chat = start()
    for number in range(5):
        await chat.send(f"hello {number}!")
    async with using(chat=chat, size=(80, 24)) as user:
        transcript = user.live.view.transcript
        scrollbar = transcript.vertical_scrollbar

        def painted():
            return scrollbar.render_lines(scrollbar.size.region)

        await user.sees("hello 4!")
        await user.pilot.pause()
        at_first = painted()
        await user.pilot.resize_terminal(80, 23)
        await user.pilot.resize_terminal(80, 24)
        await until(lambda: transcript.is_vertical_scroll_end and painted() == at_first)
        scrollbar.refresh()
        await user.pilot.pause()
        assert painted() == at_first
