"""The advice for a missing extra names the installer that manages Kestrel's environment."""

import json
import sys

import pytest

from kestrel.agents import extras


@pytest.mark.parametrize(
    ("marker", "modules", "command"),
    [
        ("pyvenv.cfg", {"pip", "mcp"}, "pip install '.[serve]'"),
        ("pyvenv.cfg", set(), "uv pip install '.[serve]'"),
        ("uv-receipt.toml", set(), "uv tool install '.[serve]'"),
        ("uv-receipt.toml", {"xllamacpp"}, "uv tool install '.[local,serve]'"),
        ("pipx_metadata.json", {"pip", "mcp"}, "pipx install --force '.[mcp,serve]'"),
    ],
)
def test_the_command_suits_the_installer_and_keeps_other_extras(tmp_path, monkeypatch, marker, modules, command):
    (tmp_path / marker).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(extras, "find_spec", modules.__contains__)
    assert extras.install_command("serve", None) == command


@pytest.mark.parametrize(
    ("origin", "advice"),
    [
        (None, "in Kestrel's folder, run `pip install '.[serve]'`"),
        ({"url": "file:///kestrel", "dir_info": {}}, "in Kestrel's folder, run `pip install '.[serve]'`"),
        ({"url": "file:///k.whl", "archive_info": {}}, "run `pip install 'kestrel-sim[serve] @ file:///k.whl'`"),
        (
            {"url": "https://example.com/kestrel", "vcs_info": {"vcs": "git", "commit_id": "abc123"}},
            "run `pip install 'kestrel-sim[serve] @ git+https://example.com/kestrel@abc123'`",
        ),
    ],
)
def test_the_advice_names_the_place_that_kestrel_was_installed_from(tmp_path, monkeypatch, origin, advice):
    record = tmp_path / "kestrel_sim-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: kestrel-sim\nVersion: 1\n")
    if origin:
        (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(extras, "find_spec", {"pip"}.__contains__)
    assert extras.install_advice("serve") == advice
