"""The reader and a person's say in verdicts, through the app."""

from support import QUESTION, find_case
from support.reading import until
from support.server import REPLY_READER, reads, says


async def test_a_typed_question_shows_its_facts_and_one_key_corrects_them(using):
    async with using() as user:
        await user.asks(QUESTION)
        await user.sees("✓ Right. The policy gives $28.40.", "Facts: zone 5, weight kg 8", "^s correct the facts")
        await user.press("ctrl+s", "tab", "4", "enter")
        await user.sees("✗ Wrong. The policy gives $26.40, not $28.40.", "Facts: zone 4")


async def test_the_reader_gives_way_to_the_next_message_and_then_catches_up(using, server, workspace):
    workspace.reader = "judge"
    server.script(says("Others pay $32.00. For you $28.40, or so I hear."), server.stalls(to=REPLY_READER))
    async with using("single") as user:
        user.live.send(find_case("silver-remote"))
        await user.sees("or so I hear", "reading the reply")
        await until(lambda: not server.steps)
        server.script(says("Goodbye."), reads("you $28.40", "$28.40"))
        await user.asks("bye")
        await user.sees("Goodbye.", "✓ Right", "By the reader: “you $28.40”", "reader (not in total)")
        assert user.screen.index("✓ Right") < user.screen.index("Goodbye.")


async def test_a_person_overrules_an_earlier_turn_and_both_verdicts_show(using):
    async with using() as user:
        await user.asks(QUESTION)
        await user.asks("thanks")
        await user.commands("overrule")
        await user.sees("Overrule a verdict")
        await user.press("down", "w")
        await user.sees("✗ Wrong. A person decided this. Kestrel had said: ✓ Right.")
