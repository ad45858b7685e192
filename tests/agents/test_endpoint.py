"""Presets, profiles and the config file: which server is reached, and with which key."""

import pytest

from kestrel.agents.config import Config, read_config
from kestrel.agents.config_file import ConfigError, update_config
from kestrel.agents.endpoint import Endpoint, EndpointError, resolve_endpoint
from kestrel.agents.models.openai import prices
from kestrel.agents.models.profiles import PRESETS
from kestrel.agents.workspace import Workspace
from support.server import chunk, streams

NOTHING = Config()


def profile_for(model, config=NOTHING):
    return resolve_endpoint(model, None, None, config).connect(config).profile


def test_the_order_of_choice(monkeypatch):
    resumed = Endpoint("old", "http://localhost:1/v1")
    config = Config(model="ollama/from-config")
    assert resolve_endpoint(None, None, None, NOTHING) == Endpoint("offline")
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert resolve_endpoint("gpt", None, None, NOTHING) == Endpoint("openai/gpt")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:2/v1/")
    assert resolve_endpoint(None, None, None, NOTHING) == Endpoint("", "http://localhost:2/v1", "OPENAI_API_KEY")
    assert resolve_endpoint(None, None, None, config) == Endpoint("ollama/from-config")
    monkeypatch.setenv("KESTREL_MODEL", "vLLM/From/Env")
    assert resolve_endpoint(None, None, None, config) == Endpoint("vllm/From/Env")
    assert resolve_endpoint(None, None, resumed, config) == resumed
    assert resolve_endpoint("new", None, resumed, config) == Endpoint("new", resumed.base_url)
    assert resolve_endpoint("offline", None, resumed, config) == Endpoint("offline")
    assert resolve_endpoint("openai/b", "http://localhost:3", resumed, config) == Endpoint(
        "openai/b", "http://localhost:3"
    )


@pytest.mark.parametrize(
    "url", [None, "localhost:1", "http://[x", "http://u:secret@localhost", "http://localhost?secret"]
)
def test_a_model_that_cannot_be_reached_as_named_is_refused_and_never_becomes_offline(url):
    with pytest.raises(EndpointError) as refusal:
        resolve_endpoint("m", url, None, NOTHING)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("preset", [name for name, profile in PRESETS.items() if profile.api == "chat"])
async def test_every_chat_preset_makes_a_request_that_the_strictest_server_takes(server, configure, preset):
    configure(f'[profiles.{preset}]\nbase_url = "{server.url}"')
    workspace = Workspace(model=f"{preset}/some/model")
    chat = workspace.start()
    assert (await chat.send("hi")).stop == "answered"
    assert (server.requests[0]["model"], chat.state.model) == ("some/model", f"{preset}/some/model")
    assert server.requests[0].items() >= PRESETS[preset].extra_body.items()
    assert "temperature" not in server.requests[0]
    await workspace.close()


async def test_a_profile_sets_the_request_the_key_and_the_prices(server, configure, monkeypatch):
    monkeypatch.setenv("WORK_KEY", "work-key")
    configure(f"""
        model = "Work"
        [profiles.work]
        base_url = "{server.url}"
        model = "big"
        key_variable = "WORK_KEY"
        temperature = 0
        max_tokens = 77
        limit_field = "max_completion_tokens"
        context = 9000
        extra_body = {{ seed = 42 }}
        prices = {{ input = 2, cached = 0.5, output = 10 }}
    """)
    details = {"prompt_tokens_details": {"cached_tokens": 200}, "completion_tokens_details": {"reasoning_tokens": 30}}
    server.script(
        streams(chunk("stop", content="Hi"), {"usage": {"prompt_tokens": 500, "completion_tokens": 40} | details})
    )
    workspace = Workspace()
    turn = await workspace.start().send("hi")
    await workspace.close()
    assert (
        server.requests[0].items()
        >= {"model": "big", "temperature": 0, "max_completion_tokens": 77, "seed": 42}.items()
    )
    assert ("max_tokens" in server.requests[0], server.headers[0]["Authorization"]) == (False, "Bearer work-key")
    assert (turn.usage.cached_tokens, turn.usage.reasoning_tokens, turn.usage.dollars) == (200, 30, 0.0011)
    assert turn.reply_call.began.context == 9000


async def test_what_nobody_reports_is_unknown_and_not_zero(start):
    usage = (await start().send("hi")).usage
    assert (usage.dollars, usage.cached_tokens, usage.reasoning_tokens) == (None, None, None)


def test_a_known_models_price_applies_only_at_its_own_provider():
    price = prices.price(PRESETS["openai"], "gpt-4o-2024-08-06", 1000)
    assert (price.input, price.cached, price.output) == (2.5, 1.25, 10)
    assert prices.price(PRESETS["vllm"], "gpt-4o-2024-08-06", 1000) is None
    assert prices.price(PRESETS["openai"], "no-such-model", 1000) is None


@pytest.mark.parametrize("profile", PRESETS.values(), ids=PRESETS)
def test_each_preset_is_a_valid_profile(profile):
    assert profile.model_fields_set <= type(profile).model_fields.keys()
    assert type(profile).model_validate(profile.model_dump(exclude_unset=True)) == profile


async def test_a_server_is_not_told_the_computers_system_or_python(server, workspace):
    await workspace.start().send("hi")
    assert not {name.lower() for name in server.headers[-1]} & {"x-stainless-os", "x-stainless-runtime-version"}


async def test_each_key_goes_only_where_it_was_meant_for(server, workspace, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENROUTER_API_KEY"):
        monkeypatch.setenv(name, "not-for-you")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: not-for-you\nAuthorization: not-for-you")
    await workspace.start().send("hi")
    assert "not-for-you" not in str(server.headers[-1])
    assert Endpoint("m", server.url, "OPENAI_API_KEY").connect(NOTHING).client.key == ""
    moved = Config(profiles={"mine": {"preset": "openrouter", "base_url": server.url}})
    assert profile_for("mine/m", moved).key_variable is None
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert Endpoint("m", server.url, "OPENAI_API_KEY").connect(NOTHING).client.key == "not-for-you"
    assert profile_for("openai/m").base_url == server.url


async def test_a_hosted_server_is_not_tried_without_its_key(server, configure):
    configure(f'[profiles.far]\nbase_url = "{server.url}"\nhosted = true\nkey_variable = "FAR_KEY"')
    turn = await Workspace(model="far/m").start().send("hi")
    assert ("set FAR_KEY" in turn.problem.text, server.asked, server.requests) == (True, [], [])


@pytest.mark.parametrize(("host", "url"), [("box", "http://box:11434/v1"), ("127.0.0.1:5", "http://127.0.0.1:5/v1")])
def test_ollama_is_where_its_own_variable_says(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert profile_for("ollama/m").base_url == url


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "[profiles.ollama]\ntemprature = 1",
            "profiles.ollama.temprature: there is no such key here; did you mean temperature",
        ),
        ("temperature = 1", "temperature: there is no such key here; it belongs in another table"),
        ('[profiles.ollama]\napi_key = "sk-secret"', "profiles.ollama.api_key"),
        ('[profiles.ollama]\nkey_variable = "sk-secret"', "name of an environment variable"),
        ('[profiles.x]\npreset = "olama"', "'x' needs a base_url, or a preset"),
        ("[defaults]\nparallel = 0", "defaults.parallel"),
        ("model = sk-secret", "not valid TOML"),
        pytest.param("\na = " + ("{" + "b." * 50 + "b = ") * 45 + "1" + "}" * 45, "line 2: it is nested", id="deep"),
    ],
)
def test_a_bad_config_names_the_file_and_the_key_but_no_value(configure, text, cause):
    with pytest.raises(ConfigError, match=rf"config\.toml.*{cause}") as refusal:
        configure(text)
    assert "secret" not in str(refusal.value)


def test_remembering_keeps_the_rest_of_the_file_however_it_was_saved(configure, home):
    configure("\ufeff# mine\r\n\r\n[defaults]\r\nretries = 1 # why\r\n")
    update_config(model="local", base_url=None)
    assert (read_config().model, read_config().defaults.retries) == ("local", 1)
    assert all(comment in (home / "config.toml").read_text() for comment in ("# mine", "# why"))


async def test_a_picked_model_is_remembered_as_the_same_literal_name_and_key(offline):
    for picked in (
        Endpoint("openai/oss", "http://localhost:1/v1", "OPENAI_API_KEY"),
        Endpoint("m", "http://localhost:2", ""),
    ):
        await offline.change_model(offline.start(), picked)
        assert resolve_endpoint(None, None, None, read_config()) == picked
    assert offline.connect(picked).profile.key_variable is None
