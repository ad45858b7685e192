"""The one rule that `offline/hasty` changes: it answers as soon as the policies in its view give a figure."""

from contextlib import suppress

from ....policies.calculation import Calculator, Working
from .view import RequestView


def hasty_working(view: RequestView, calculator: Calculator, complete: Working) -> Working | None:
    """Return the working that overlooks a policy which is out of view, if all the rest of it is in view."""
    policies_in_view = {id.partition("/")[0] for id in view.section_ids}
    if policies_in_view >= set(complete.needs):
        return None
    for facts in complete.oversights.values():
        with suppress(ValueError):  # Without the overlooked rules, the question may lack a fact.
            working = calculator.calculate(complete.function, facts)
            if view.section_ids >= set(working.sections):
                return working
    return None
