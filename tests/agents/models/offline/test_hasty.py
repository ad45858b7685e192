"""`offline/hasty`, whose mistakes come only from how information flows."""

import pytest

import kestrel
from kestrel.agents.architectures import ARCHITECTURES
from kestrel.agents.errors import InputError
from support.folders import write_files

HASTY = "offline/hasty"


async def test_it_misses_a_policy_only_where_an_agent_has_a_figure_before_seeing_it():
    single, handoffs = await kestrel.compare(case="silver-remote", archs=["single", "handoffs"], model=HASTY)
    assert (single.stated, single.verdict, handoffs.stated, handoffs.verdict) == (28.4, "right", 32, "wrong")
    assert [finding.kind for finding in handoffs.findings] == ["missed_rule", "unseen_policy"]
    assert (handoffs.model, handoffs.rule_based) == (HASTY, True)


@pytest.mark.parametrize("case", [f"s5-{number}" for number in range(1, 9)])
async def test_every_wrong_figure_is_explained_by_a_policy_that_nobody_saw(case):
    for turn in await kestrel.compare(case=case, archs=ARCHITECTURES, model=HASTY):
        kinds = {finding.kind for finding in turn.findings}
        assert turn.verdict == "right" or {"missed_rule", "unseen_policy"} <= kinds, turn.architecture


async def test_it_goes_on_looking_while_the_policies_in_view_give_no_figure():
    [turn] = await kestrel.compare(case="posted-tent", archs=["handoffs"], model=HASTY)
    assert (turn.verdict, turn.handoffs[-1]) == ("right", ["returns", "shipping"])


async def test_in_a_store_of_documents_it_quotes_the_first_passage_that_will_do(tmp_path):
    write_files(
        tmp_path,
        {
            "hire.md": "---\ndescription: Tandem hire prices\n---\n# Prices\nTandem hire is 30 a day.",
            "season.md": "---\ndescription: Seasons\n---\n# Winter\nTandem hire at winter weekends is 20 a day.",
        },
    )
    question = "tandem hire winter weekends"
    careful, hasty = await kestrel.compare(question, ["handoffs"], models=["offline", HASTY], store=tmp_path)
    assert ("20 a day" in careful.reply, "30 a day" in hasty.reply) == (True, True)


async def test_a_misspelt_rule_based_model_is_refused():
    with pytest.raises(InputError, match="offline and offline/hasty"):
        kestrel.Chat(model="offline/hastey")
