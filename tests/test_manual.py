"""The manual's commands run, its config loads, its links lead somewhere, and its results are its reports'."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from kestrel.tui.cli import app
from kestrel.tui.cli.output import UsageError

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("kestrel")]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_each_command_runs(page, server, tmp_path, monkeypatch):
    """A command that names a server is given the tests' own, and a benchmark one question."""
    monkeypatch.setenv("OLLAMA_HOST", server.url.removesuffix("/v1"))
    server.pages["/v1/models"] = {"data": [{"id": "NAME"}]}
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        words = [server.url if word.startswith("http") else word for word in words]
        words += ["--repeats", "1"] * (words[:2] in (["bench", kind] for kind in ("questions", "coding", "sweep")))
        words += ["--case", "band-limit"] * (words[:2] in (["bench", "questions"], ["bench", "sweep"]))
        done = CliRunner().invoke(app, words)
        opens_the_app = isinstance(done.exception, UsageError) and "needs a terminal" in str(done.exception)
        checked_up = words[:1] == ["doctor"] and "streaming" in done.stdout.lower()
        assert done.exit_code == 0 or opens_the_app or checked_up, (words, done.output, done.exception)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_and_option_named_in_passing_exists(page):
    for words in map(str.split, re.findall(r"`kestrel ([^`]+)`", page.read_text())):
        command = get_command(app)
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        known = {"--help", *(name for option in command.params for name in option.opts)}
        assert {option for word in words for option in re.findall(r"^\[?(--[a-z-]+)", word)} <= known, words
        assert not (hasattr(command, "commands") and words and words[0].isalpha()), words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / file if file else page).read_text())
        assert anchor in ["", *(re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings)]


def test_the_sample_config_loads(configure):
    [sample] = blocks(ROOT / "docs" / "config.md", "toml")
    assert configure(sample).profiles


@pytest.mark.parametrize("report", sorted((ROOT / "docs" / "results").glob("*.json")), ids=lambda report: report.stem)
def test_each_published_result_is_the_one_in_its_report(report):
    [row] = json.loads(report.read_text())["rows"]
    low, high = row["interval"]
    cells = [
        f"[`{row['variant']}`](results/{report.name})",
        f"{row['correct']} of {row['total']}",
        f"{low * 100:.0f}–{high:.0%}",
        f"{row['mean_tokens']:,.0f}",
        f"{row['mean_calls']:.1f}",
    ]
    assert " | ".join(cells) in (ROOT / "docs" / "results.md").read_text()
