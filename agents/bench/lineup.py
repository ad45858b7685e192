"""Make the variants that a plan names, and describe them for the run's record."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from ...transcripts.requests import Json
from ...transcripts.state import unique
from ...transcripts.storage.session import Session
from ..architectures import ARCHITECTURES, DEFAULT_ARCHITECTURE, parse_architecture
from ..endpoint import Endpoint
from ..engine.variant import Variant
from ..hashing import short_hash
from ..models.protocol import Model
from ..variants import Axes, by_name
from ..workspace import Workspace
from .plan import Plan, VariantProfile


def axes_of(workspace: Workspace, plan: Plan) -> Axes:
    """Return what a plan compares. One that names no model has the workspace's."""
    return Axes(
        architectures=tuple(map(parse_architecture, plan.specs)),
        endpoints=saved_endpoints(plan.endpoints) or (workspace.choose_endpoint(None),),
        prompts=tuple(map(Path, plan.prompts)),
        stores=tuple(map(Path, plan.folders)),
        bots=saved_endpoints(plan.bots),
    )


def saved_endpoints(saved: Iterable[str]) -> tuple[Endpoint, ...]:
    return tuple(filter(None, map(Endpoint.from_json, saved)))


def make_variants(workspace: Workspace, axes: Axes) -> list[Variant]:
    """Return a variant for every combination, and then one for each bot."""
    base = workspace.agents_variant(ARCHITECTURES[DEFAULT_ARCHITECTURE], axes.endpoints[0], workspace.store)
    return axes.variants(workspace, base)


def describe_variants(workspace: Workspace, axes: Axes, variants: Sequence[Variant]) -> Iterator[VariantProfile]:
    """Yield the profile of each variant of `axes`. Their models must be prepared, so that their names are known."""
    # This is the order in which `Axes` combines them.
    combinations = product(axes.architectures or (), axes.endpoints, names_of(axes.prompts), names_of(axes.stores))
    file_names = ((prompt, folder) for _, _, prompt, folder in combinations)
    for variant in variants:
        prompt, folder = ("", "") if variant.model.is_bot else next(file_names)
        conversation = workspace.open(Session.new(workspace.log), variant)
        team_models = conversation.served_models(variant.architecture)
        store = variant.store
        yield VariantProfile(
            label=str(variant),
            architecture=str(variant.architecture),
            model=conversation.state.model,
            other_models=unique(model.name for model in team_models if not model.rule_based),
            rule_based=conversation.state.rule_based,
            is_bot=variant.model.is_bot,
            price=variant.model.price(1),
            prompt=prompt,
            prompt_digest=short_hash(store.instructions),
            store=store.name,
            folder=folder,
            store_digest=short_hash(repr(([policy.text for policy in store.policies], store.records_json))),
            seeded=variant.model.takes_seed,
            extra=json.dumps(extra_parameters(variant.model)),
            tools=variant.model.dialect.tools,
            has_calculator=bool(store.calculations) if variant.architecture.uses_calculator else None,
        )


def names_of(paths: Sequence[Path]) -> list[str]:
    """Return a short name for each path, or one empty name if there is none."""
    return list(by_name(paths)) or [""]


def extra_parameters(model: Model) -> Json:
    """Return the extra request parameters that a model's profile sets, without those that Kestrel sets itself."""
    # The `optional` parameters are those that Kestrel added and can do without.
    set_by_kestrel = {"temperature", *model.dialect.optional}
    if model.takes_seed:
        set_by_kestrel.add("seed")
    sent = {name: value for name, value in model.dialect.extra.items() if value is not None}
    return {name: value for name, value in sent.items() if name not in set_by_kestrel}
