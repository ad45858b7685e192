import pytest

from kestrel.agents import sandbox
from kestrel.policies.supply.generator import generate


@pytest.mark.parametrize(
    ("program", "error"),
    [
        ("while True: pass", "TimeoutError"),
        ("hog = [0] * 10**9", "MemoryError"),
        ("while True: print('a' * 9999)", "Error"),
        ("def f(): f()\nf()", "RecursionError"),
        ("import socket", "ModuleNotFoundError"),
        ("import subprocess", "ModuleNotFoundError"),
        ("import os\nprint(os.getenv('KESTREL_API_KEY'))", "not supported"),
        ("raise ValueError('a' * 10**6)", "ValueError"),
        ("print(", "SyntaxError"),
    ],
)
async def test_what_a_program_must_not_do_is_an_error_short_enough_to_read(monkeypatch, program, error):
    monkeypatch.setenv("KESTREL_API_KEY", "hush")
    monkeypatch.setattr(sandbox, "TIME_LIMIT_SECONDS", 0.3 if "while" in program else 10)
    ran = await sandbox.run(program)
    assert (error in ran.error, len(ran.printed + ran.error) < 9000, "hush" in ran.printed) == (True, True, False)


async def test_no_file_can_be_read_or_written(tmp_path):
    (old := tmp_path / "old").write_text("hush")
    for program in (f"print(open({str(old)!r}).read())", f"open({str(tmp_path / 'new')!r}, 'w').write('x')"):
        assert "PermissionError" in (await sandbox.run(program)).error
    assert not (tmp_path / "new").exists()


async def test_a_huge_last_value_and_a_long_sleep_cost_nothing():
    program = "import time\ntime.sleep(10**6)\na = [1]\nfor _ in range(60): a = [a, a]\nprint('\ud83d')\na"
    assert await sandbox.run(program) == sandbox.RunResult("\ufffd\n")


async def test_every_module_that_the_assistant_is_told_of_exists():
    assert await sandbox.run("\n".join(f"import {name}" for name in sandbox.MODULES)) == sandbox.RunResult("")


async def test_the_working_as_one_expression_gives_the_calculators_figure():
    workings = [case.working for case in generate(200, 1)]
    ran = await sandbox.run("\n".join(f"print({working.expression})" for working in workings))
    assert list(map(float, ran.printed.split())) == pytest.approx([float(one.answer) for one in workings], abs=0.00501)
