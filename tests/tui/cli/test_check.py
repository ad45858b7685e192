"""`kestrel check` lists every fault of a store, each with its file and line."""

import pytest

from kestrel.agents.checking import check_store
from support.company import FILES, write_company

GALE = FILES["scenarios/gale.toml"]
SETTINGS = FILES["store.toml"]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("store.toml", SETTINGS.replace("currency", "curency"), "line 3: curency: there is no such key"),
        ("store.toml", SETTINGS.replace("2027-01-04", '"soon"'), "line 4: today: "),
        ("store.toml", SETTINGS.replace('"riders"', '"users"'), "line 5: records.json has no table 'users'"),
        ("store.toml", SETTINGS.replace("tools.refund_deposit", "tools.refund"), "line 10: there is no tool 'refund'"),
        ("store.toml", SETTINGS.replace("approval", "approve"), "line 11: tools: refund_deposit: approve: there is no"),
        ("store.toml", SETTINGS.replace("hire/*", "hier/*"), "line 8"),
        ("store.toml", f'{SETTINGS}\ncalculator = ["stall"]', "Move it above the file's first table"),
        ("store.toml", "[mcp.crm]\nallow = []", "line 1: mcp: crm: it needs either a command or a url"),
        ("records.json", '{"riders": {},\n}', "line 2: it is not valid JSON"),
        ("records.json", "[]", "line 1: it must be one object"),
        ("records.json", "[" * 100_000, "nested too deeply"),
        ("tools.py", "\ndef broken(:", "line 2: SyntaxError"),
        ("tools.py", "\n\nimport not_installed", "line 3: ModuleNotFoundError"),
        ("tools.py", "import sys\nsys.exit(3)", "line 2: SystemExit"),
        ("tools.py", FILES["tools.py"] + "\nTOOLS = [print]", "item 1 of the list TOOLS is not a pair"),
        ("tools.py", "def load_skill(): ...\n" + FILES["tools.py"], "line 1: Kestrel has a tool of its own"),
        ("tools.py", "def odd(x: type(iter([]))): ...\n" + FILES["tools.py"], "line 1: odd has a parameter whose type"),
        ("tools.py", "def helper(): ...\n" + FILES["tools.py"], "line 1: helper has no docstring"),
        ("scenarios/gale.toml", GALE.replace("r-17", "r-0"), "line 3: there is no customer 'r-0'"),
        ("scenarios/gale.toml", GALE.replace('"refund_deposit"', '"refund"'), "line 11: there is no tool 'refund'"),
        ("scenarios/gale.toml", GALE.replace('= "B-1" }', '= "B-3" }'), "line 10: The scenario 'gale' expects a call"),
        ("scenarios/gale.toml", GALE.replace('booking_id = "B-1" }', "id = 1 }"), "It has no argument 'id'"),
        ("scenarios/gale.toml", f'persona = "shy"{GALE}', "line 1: there is no persona 'shy'"),
        ("scenarios/gale.toml", GALE.partition("[expect]")[0], "it needs an [expect] table"),
        ("tools.py", "def odd(records, /): ...\n" + FILES["tools.py"], "line 1: odd has a positional-only"),
        ("tools.py", "def odd(*args, **kwargs): ...\n" + FILES["tools.py"], "use functools.wraps"),
        ("tools.py", "def odd(x: 'Money'): ...\n" + FILES["tools.py"], "name 'Money' is not defined"),
        ("persona", "", "is not read. To use it, name it personas"),
        ("questions.csv", "question,answer\nWhat?,#N/A", "line 2"),
        ("personas/shy.toml", '\nmanner = "Shy."\nmood = "odd"', "line 3: mood"),
        ("questions.csv", "question,answer\nWhat?,", "line 2"),
    ],
)
async def test_a_fault_is_named_with_its_file_and_line(tmp_path, name, text, fault):
    folder = write_company(tmp_path / "quay", **{name: text})
    _, faults = await check_store(folder, trust=True)
    assert [line for line in faults.errors + faults.warnings if line.startswith(str(folder / name)) and fault in line]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("store.toml", f"```toml\n{SETTINGS}"),
        ("store.toml", SETTINGS.replace("riders", "users")),
        ("records.json", "{"),
    ],
    ids=["settings", "table", "records"],
)
async def test_scenarios_are_not_blamed_when_the_customers_cannot_be_read(tmp_path, name, text):
    folder = write_company(tmp_path / "quay", **{name: text})
    _, faults = await check_store(folder, trust=True)
    [error] = faults.errors
    assert error.startswith(str(folder / name))


def test_all_faults_are_listed_at_once_and_untrusted_code_is_only_read(kestrel, tmp_path):
    folder = write_company(tmp_path / "quay")
    assert "0 errors and 0 warnings" in kestrel("check", str(folder)).out
    write_company(
        folder,
        **{
            "fees.py": "raise SystemExit('it ran')",
            "store.toml": SETTINGS.replace("tools.stall", "tools.stal"),
            "policies/deposits.md": "---\nname: a: b\n---\nText",
            "scenarios/gale.toml": GALE.replace("title", "titel").replace("never", "nevr"),
            "scenarios/other.toml": GALE.replace("cancel_booking", "cancel"),
        },
    )
    done = kestrel("check", str(folder), "--json", code=1)
    causes = ("'stal'", "front matter", "titel", "nevr", "title: Field required", "'cancel'")
    assert len(done.json["errors"]) == len(causes)
    assert all(any(cause in error for error in done.json["errors"]) for cause in causes)
    assert "--trust" in done.err


async def test_files_as_windows_saves_them_give_the_same_store(tmp_path):
    clean, _ = await check_store(write_company(tmp_path / "clean"), trust=True)
    folder = write_company(tmp_path / "windows")
    for name in ("store.toml", "prompt.md", "records.json", "tools.py", "scenarios/gale.toml"):
        (folder / name).write_bytes(FILES[name].replace("\n", "\r\n").encode("utf-16"))
        (folder / name).rename((folder / name).with_name((folder / name).name.title()))
    store, faults = await check_store(folder, trust=True)
    assert not faults.errors + faults.warnings
    for part in ("name", "instructions", "records", "tool_names", "policies"):
        assert getattr(store, part) == getattr(clean, part)
