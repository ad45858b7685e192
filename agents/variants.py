"""Make a variant of every combination of architectures, models, prompts and stores, and label what differs."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Self

from ..frozen import Frozen, replace
from ..policies.loading.files import read_text
from ..policies.store import Store
from ..transcripts.display.text import LABEL_SEPARATOR
from .architectures import ARCHITECTURES, BOT, DEFAULT_ARCHITECTURE, distinct, parse_architecture
from .endpoint import Endpoint, resolve_endpoint
from .engine.architecture import Architecture
from .engine.conversation import BOT_IS_NO_ARCHITECTURE
from .engine.variant import Variant
from .errors import InputError
from .models.protocol import Model
from .workspace import Workspace

MAX_VARIANTS = 500
# As the only value of --arch, this runs the bots alone.
NO_ARCHITECTURE = "none"
# As a value of --prompt, this stands for the store's own. A file of that name can be given by its whole path.
OWN_PROMPT = Path("own")


class Axes(Frozen):
    """The things to compare. An axis with no values, or `architectures` of None, is not varied."""

    architectures: tuple[Architecture, ...] | None = None
    endpoints: tuple[Endpoint, ...] = ()
    prompts: tuple[Path, ...] = ()
    stores: tuple[Path, ...] = ()
    bots: tuple[Endpoint, ...] = ()

    @classmethod
    def from_options(
        cls,
        workspace: Workspace,
        archs: Sequence[str] | None = None,
        models: Sequence[str] | None = None,
        prompts: Iterable[Path] | None = None,
        stores: Iterable[Path] | None = None,
        bots: Sequence[str] | None = None,
        saved_endpoint: str | None = None,
    ) -> Self:
        """Read the values of --arch, --model, --prompt, --store and --bot. A value that is repeated counts once.

        `saved_endpoint` is that of the session that the variants go on from, whose server may have a named model.
        """
        specs = [spec for spec in archs or () if spec.strip().lower() != NO_ARCHITECTURE]
        if archs and not specs and not bots:
            raise InputError("With no architecture, there is nothing to run but a bot. Add --bot NAME.")
        if BOT.name in specs:
            raise InputError(BOT_IS_NO_ARCHITECTURE)
        endpoints = [workspace.choose_endpoint(saved_endpoint, name) for name in models or ()]
        bot_endpoints = [workspace.choose_bot(saved_endpoint, name) for name in bots or ()]
        is_base_url_a_bots = workspace.base_url and any(bot.base_url for bot in bot_endpoints)
        if is_base_url_a_bots and not (endpoints or workspace.choose_endpoint(saved_endpoint).model):
            # No model at that server was named for the agents, so they must not be given its only one: the bot.
            saved = Endpoint.from_json(saved_endpoint)
            endpoints = [resolve_endpoint(None, None, saved if saved and saved.model else None, workspace.config)]
        return cls(
            architectures=tuple(distinct(map(parse_architecture, specs))) if archs else None,
            endpoints=tuple(dict.fromkeys(endpoints)),
            prompts=tuple(dict.fromkeys(map(find_prompt, prompts or ()))),
            stores=tuple(dict.fromkeys(map(absolute, stores or ()))),
            bots=tuple(dict.fromkeys(bot_endpoints)),
        )

    def variants(self, workspace: Workspace, base: Variant) -> list[Variant]:
        """Return a variant for every combination, and then one for each bot. `base` supplies what is not varied."""
        if self.size > MAX_VARIANTS:
            raise InputError(f"Those options make {self.size:,} variants, and the limit is {MAX_VARIANTS}.")
        if base.model.is_bot:
            architecture = ARCHITECTURES[DEFAULT_ARCHITECTURE]
            agents = workspace.agents_variant(architecture, workspace.choose_endpoint(None), base.store)
            return self.going_on_from_bot(base).variants(workspace, agents)
        stores = self.stores_with_prompts(workspace, base.store)
        endpoints = self.endpoints or (Endpoint.from_json(base.endpoint),)
        models = {endpoint: workspace.connect(endpoint) if endpoint else base.model for endpoint in endpoints}
        architectures = [base.architecture] if self.architectures is None else self.architectures
        bots = [workspace.bot_variant(bot, next(iter(stores.values()))) for bot in self.bots]

        side_endpoint = choose_side_endpoint(models, bots)
        variants = [replace(variant, side_endpoint=side_endpoint) for variant in combine(architectures, models, stores)]
        variants += [replace(bot, side_endpoint=side_endpoint or Endpoint().to_json()) for bot in bots]
        return list(numbered_if_alike(variants))

    def going_on_from_bot(self, base: Variant) -> "Axes":
        """Return the axes for a session with a bot, which runs again unless agents are asked for instead."""
        own_bot = Endpoint.from_json(base.endpoint)
        asks_for_agents = self.architectures is not None or self.endpoints or self.prompts
        if own_bot is None or asks_for_agents:
            return self
        return replace(self, architectures=(), bots=tuple(dict.fromkeys([own_bot, *self.bots])))

    @property
    def size(self) -> int:
        """How many variants there are."""
        architecture_count = 1 if self.architectures is None else len(self.architectures)
        lengths = (len(axis) or 1 for axis in (self.endpoints, self.prompts, self.stores))
        return architecture_count * math.prod(lengths) + len(self.bots)

    def stores_with_prompts(self, workspace: Workspace, default: Store) -> Mapping[str, Store]:
        """Return each store with each prompt in the place of its own, by the label of what differs."""
        named_stores = {name: workspace.open_store(path) for name, path in by_short_name(self.stores).items()}
        stores = named_stores or {"": default}
        prompts = by_short_name(self.prompts) or {"": OWN_PROMPT}
        return {
            join_label([prompt_name, store_name]): with_prompt(store, prompt)
            for (prompt_name, prompt), (store_name, store) in product(prompts.items(), stores.items())
        }


def combine(
    architectures: Sequence[Architecture], models: Mapping[Endpoint | None, Model], stores: Mapping[str, Store]
) -> Iterator[Variant]:
    """Yield every combination, labelled with the parts that differ. The keys of `stores` are already such parts."""
    for architecture, endpoint, store_label in product(architectures, models, stores):
        architecture_label = str(architecture) if len(architectures) > 1 else ""
        model_label = endpoint.label if endpoint and len(models) > 1 else ""
        label = join_label([architecture_label, model_label, store_label])
        store = stores[store_label]
        yield Variant(
            architecture,
            models[endpoint].for_store(store),
            store,
            endpoint=endpoint.to_json() if endpoint else None,
            label="" if label == str(architecture) else label,
        )


def choose_side_endpoint(models: Mapping[Endpoint | None, Model], bots: Sequence[Variant]) -> str | None:
    """Return the first language model that is none of the bots, to be every variant's reader and customer."""
    for endpoint, model in models.items():
        if endpoint and not model.rule_based and not any(bot.model.may_be(model) for bot in bots):
            return endpoint.to_json()
    return None


def with_prompt(store: Store, prompt: Path) -> Store:
    return store if prompt == OWN_PROMPT else replace(store, instructions=read_text(prompt).strip())


def join_label(parts: Iterable[str]) -> str:
    return LABEL_SEPARATOR.join(filter(None, parts))


def absolute(path: Path) -> Path:
    return path.expanduser().resolve()


def find_prompt(path: Path) -> Path:
    """Return the file that a value of --prompt names, or OWN_PROMPT. Raise FileError if it cannot be read."""
    if str(path).lower() == OWN_PROMPT.name:
        return OWN_PROMPT
    read_text(path.expanduser())
    return absolute(path)


def by_short_name(paths: Sequence[Path]) -> dict[str, Path]:
    """Return distinct paths by the fewest of their last parts that tell them apart. A path alone needs no name."""
    if len(paths) == 1:
        return {"": paths[0]}
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return {"own prompt" if path == OWN_PROMPT else "/".join(path.parts[-depth:]): path for path in paths}


def by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """Return each distinct path by its short name. A path alone has the name of its file or folder."""
    return {name or path.name: path for name, path in by_short_name(list(dict.fromkeys(paths))).items()}


def numbered_if_alike(variants: Iterable[Variant]) -> Iterator[Variant]:
    """Yield variants, with a number after any label that an earlier one has, as two model files of one name would."""
    times_seen: dict[str, int] = {}
    for variant in variants:
        number = times_seen[str(variant)] = times_seen.get(str(variant), 0) + 1
        yield replace(variant, label=f"{variant} #{number}") if number > 1 else variant
