from support.reading import until


async def test_the_thumb_stays_at_the_end_when_the_message_box_grows(using, start):
    chat = start()
    for number in range(5):
        await chat.send(f"hello {number}!")
    async with using(chat=chat, size=(80, 24)) as user:
        scrollbar = user.live.view.transcript.vertical_scrollbar

        def thumb_is_at_the_end():
            [last_cell] = scrollbar.render_lines(scrollbar.size.region)[-1]
            return last_cell.text == " " and last_cell.style.reverse

        await user.sees("hello 4!")
        await user.press("ctrl+j", "ctrl+j")
        await until(lambda: user.composer.size.height == 3)
        await until(thumb_is_at_the_end)
