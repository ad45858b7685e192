"""The advice for a missing extra names the installer that manages Kestrel's environment."""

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
    assert extras.install_command("serve") == command
