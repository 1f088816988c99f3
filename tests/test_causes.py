import math
from itertools import combinations

import pytest
from synthetic import TOOLS, labelled_claim, synthetic_run

from samejudge.analysis.causes import Category, blind_spot, find_causes, row_causes
from samejudge.analysis.ladder import Ladder
from samejudge.analysis.tables import RunTables
from samejudge.core.scores import Metric, View
from samejudge.core.verdicts import Kind, Verdict
from samejudge.store.info import RunInfo

VERDICTS = {verdict[0]: verdict for verdict in Verdict}
INFO = RunInfo(status="finished", data="d", rows=1, pin=None, tools=TOOLS, metrics=["faithfulness"])
NONE = [math.nan] * 4


def ladder(reference="", kind=None, claimless=(), **tools):
    """Each tool has its five scores, then its verdicts by view, a letter for each claim."""
    verdicts = {(t, view): v for t, (_, views) in tools.items() for view, v in views.items()}
    verdicts["reference", "claims"] = reference
    claims = {
        (tool, View(view)): tuple(
            labelled_claim(
                tool, f"claim {n}", VERDICTS[letter], kind=kind if tool == "reference" else None
            )
            for n, letter in enumerate(letters)
        )
        for (tool, view), letters in verdicts.items()
    }
    return Ladder(INFO, {tool: scores for tool, (scores, _) in tools.items()}, claims, claimless)


def cause(thresholds=None, **fields):
    (found,) = row_causes("r", ladder(**fields), thresholds or {})
    return found


HALF = ([0.5] * 5, {"native": "su", "claims": "su"})
CLEAN = ([1] * 5, {"native": "ss", "claims": "ss"})
LENIENT = ([1, 0.5, 0.5, 0.5, 0.5], {"native": "su", "claims": "su"})
WHOLE = ([0, 0, 0, 0, 0.5], {"native": "u", "claims": "su"})


def test_a_laxer_definition():
    found = cause(ragas=HALF, deepeval=LENIENT, reference="su", kind=Kind.UNSTATED_DETAIL)
    assert found.sentence == "DeepEval passed a claim the passages do not mention; Ragas did not."
    assert (found.category, found.kind) == (Category.DEFINITION, Kind.UNSTATED_DETAIL)
    assert found.flips


def test_one_fault_fails_a_whole_answer():
    found = cause(ragas=HALF, llamaindex=WHOLE, reference="sc", kind=Kind.DATE)
    assert found.sentence == "One wrong date fails the whole answer in LlamaIndex."
    assert not found.flips


def test_a_fault_is_named_only_when_the_reference_finds_it():
    found = cause(ragas=HALF, llamaindex=WHOLE, reference="ss")
    assert found.sentence == "One rejected claim fails the whole answer in LlamaIndex."


def test_a_step_that_undoes_an_overshoot_is_not_the_cause():
    lax = ([1, 1, 1, 0, 0.5], {"native": "s", "claims": "sc"})
    found = cause({"": 0.1}, ragas=HALF, llamaindex=lax, reference="sc", kind=Kind.NUMBER)
    assert found.category == Category.CLAIMS
    assert found.sentence.endswith("as a whole, but claim by claim it failed a wrong number.")


@pytest.mark.parametrize(
    ("threshold", "category"), [(1, Category.DEFINITION), (0.5, Category.WHOLE_ANSWER)]
)
def test_a_split_decision_is_put_down_to_the_step_that_ends_it(threshold, category):
    deepeval = ([1, 0.75, 0.75, 0.75, 0.75], {"native": "sssu", "claims": "sssu"})
    llamaindex = ([0, 0, 0, 0, 0.75], {"native": "u", "claims": "sssu"})
    found = cause({"": threshold}, deepeval=deepeval, llamaindex=llamaindex)
    assert found.category == category
    assert found.also not in ("", found.sentence)


def test_a_summary_that_lost_the_evidence():
    deepeval = ([0.5, 0.5, 1, 1, 1], {"native": "sc", "evidence": "ss", "claims": "ss"})
    found = cause(ragas=CLEAN, deepeval=deepeval, reference="sc", kind=Kind.DATE)
    assert found.sentence.startswith("DeepEval rejected a claim against its own summary")
    assert found.kind == Kind.DATE


def test_a_different_split():
    ragas = ([1, 1, 1, 0.5, 0.5], {"native": "s", "claims": "sc"})
    found = cause(ragas=ragas, deepeval=([0.5] * 5, {"native": "sc", "claims": "sc"}))
    assert found.sentence == (
        "Ragas rejected 0 of 1 claim in its own split, and 1 of 2 claims in the shared one."
    )


@pytest.mark.parametrize(
    ("reference", "ending"),
    [
        ("ss", "sides with DeepEval."),
        ("sm", "sides with DeepEval, though it finds a misleading claim."),
        ("sc", "sides with Ragas: it finds a contradicted claim."),
        ("", "which alignment leaves."),
    ],
)
def test_the_remainder_says_whom_the_reference_sides_with(reference, ending):
    found = cause(ragas=HALF, deepeval=CLEAN, reference=reference)
    assert found.category == Category.VERDICTS
    assert found.sentence.endswith(ending)


def test_no_claims_are_never_put_down_to_a_step():
    found = cause(deepeval=([1, *NONE], {}), llamaindex=([0, *NONE], {}), claimless=["deepeval"])
    assert found.category == Category.NO_CLAIMS
    assert found.sentence.startswith("DeepEval found no claims")


def test_without_a_ladder_only_the_native_verdicts_speak():
    ragas = ([0.25, *NONE], {})
    partly = cause(ragas=ragas, deepeval=([1, *NONE], {"native": "su"}))
    assert partly.sentence.endswith("Ragas's definition fails it. That is only part of the gap.")
    rescored = cause(ragas=ragas, deepeval=([1, 0.25, *NONE[1:]], {}))
    assert rescored.sentence == "DeepEval's definition passed claims that 'entailed' fails."
    unknown = cause(ragas=ragas, deepeval=([1, *NONE], {}))
    assert (unknown.category, unknown.kind) == (Category.UNEXPLAINED, None)


def test_a_blind_spot_needs_every_tool_to_pass_and_names_the_worst_claim():
    def spot(reference, deepeval=CLEAN):
        return blind_spot("r", ladder(reference, ragas=CLEAN, deepeval=deepeval), {})

    assert spot("mc").sentence.endswith("finds a contradicted claim.")
    assert spot("sm").sentence.endswith("finds a misleading claim.")
    assert spot("ss") is None
    assert spot("sm", HALF) is None
    assert spot("sm", ([math.nan, *NONE], {})) is None


@pytest.mark.parametrize(
    "options", [{}, {"native_only": True}, {"predicate": "uncontradicted"}, {"repeats": 2}]
)
def test_every_disagreement_in_a_run_has_a_cause_without_users_text(tmp_path, options):
    tables = RunTables(synthetic_run(tmp_path, 80, failures=0.1, suffix=" SECRET", **options))
    causes, _ = find_causes(tables)
    native = tables.wide(Metric.FAITHFULNESS, View.NATIVE)
    for a, b in combinations(tables.info.compared_tools, 2):
        differing = list(native.index[(native[a] - native[b]).abs() > 0])
        assert differing
        assert [found.id for found in causes if (found.first, found.second) == (a, b)] == differing
    assert "SECRET" not in str(causes)
