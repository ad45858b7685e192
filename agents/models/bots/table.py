"""A `[bots.NAME]` table of the config, which says how to reach somebody's own bot."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from ..profiles import IGNORE_CASE, Api, Prices, StrictModel, check_base_url, check_variable_name, is_web_address
from .template import PLACEHOLDERS, parse_template, placeholders_in

HTTP_KEYS = ("url", "body", "reply", "session", "input_tokens", "output_tokens", "key_header", "headers")
OPENAI_KEYS = ("base_url", "model", "api", "extra_body")


def check_url(address: str) -> str:
    """Return a bot's URL. Raise ValueError if it is malformed, holds a password, or would hold a customer's text."""
    url = address.strip()
    if not is_web_address(url):
        raise ValueError("this must be a web address such as http://localhost:8765/chat")
    if "@" in urlsplit(url).netloc:
        raise ValueError("this cannot hold a password: put the key in a variable, and name that in key_variable")
    if placeholders_in(url) - {"conversation_id"}:
        raise ValueError("the only placeholder that this can hold is {{conversation_id}}")
    return url


def check_body(body: JsonValue) -> JsonValue:
    """Return the template of a body. Raise ValueError unless its placeholders exist and carry the customer's words."""
    names = placeholders_in(body)
    for name in sorted(names.difference(PLACEHOLDERS)):
        raise ValueError(f"there is no placeholder '{name}'. Choose from {', '.join(PLACEHOLDERS)}")
    if not names & {"message", "messages"}:
        raise ValueError("this needs {{message}} or {{messages}}, or the bot would not get the customer's message")
    return body


HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
HeaderValue = Annotated[str, Field(pattern=r"^[!-~]([ -~]*[!-~])?$")]
ResponsePath = Annotated[str, Field(min_length=1)]


class BotTable(StrictModel):
    """A bot at any HTTP endpoint, given by `url`, or at an OpenAI-compatible one, given by `base_url`."""

    url: Annotated[str, AfterValidator(check_url)] = ""
    body: Annotated[JsonValue, BeforeValidator(parse_template), AfterValidator(check_body)] = None
    # Where the response has the reply, the id of the bot's own session, and the token counts.
    reply: ResponsePath = ""
    session: ResponsePath = ""
    input_tokens: ResponsePath = ""
    output_tokens: ResponsePath = ""
    key_header: HeaderName = "Authorization"
    headers: dict[HeaderName, HeaderValue] = Field(default_factory=dict)

    base_url: Annotated[str, AfterValidator(check_base_url)] = ""
    model: str = ""
    api: Annotated[Api, IGNORE_CASE] = "chat"
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)

    key_variable: Annotated[str, AfterValidator(check_variable_name)] | None = None
    prices: Prices | None = None
    # Where these are not set, the config's `[defaults]` apply.
    parallel: int | None = Field(default=None, ge=1, le=1000)
    retries: int | None = Field(default=None, ge=0, le=100)
    timeout_seconds: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def check_keys_together(self) -> Self:
        if bool(self.url) == bool(self.base_url):
            raise ValueError("a bot needs either a url, a body and a reply, or an OpenAI-compatible base_url")
        for key in OPENAI_KEYS if self.url else HTTP_KEYS:
            if key in self.model_fields_set:
                raise ValueError(f"{key} is only for a bot that has a {'base_url' if self.url else 'url'}")
        if self.url and not (self.body and self.reply):
            raise ValueError("a bot with a url needs a body, and the path to its reply, such as reply = 'data.text'")
        if bool(self.input_tokens) != bool(self.output_tokens):
            raise ValueError("give both input_tokens and output_tokens, or neither")
        if bool(self.session) != ("session" in self.placeholders):
            raise ValueError("{{session}} in the body and the path to it, under the key session, go together")
        if "key_header" in self.model_fields_set and not self.key_variable:
            raise ValueError("key_header needs a key_variable")
        return self

    @property
    def placeholders(self) -> set[str]:
        return placeholders_in([self.url, self.body])

    @property
    def keeps_conversations(self) -> bool:
        """Whether the bot is told which conversation a message belongs to."""
        return bool(self.placeholders & {"conversation_id", "session"})

    @property
    def is_sent_history(self) -> bool:
        return bool(self.placeholders & {"messages", "history"})
