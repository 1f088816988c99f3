"""What every adapter promises."""

import pytest
from extras import installed
from ferry import CLEAN, MIXED, row
from loopback import error

from samejudge import InputError
from samejudge.core.scores import Metric
from samejudge.core.verdicts import Predicate
from samejudge.tools.registry import BUILT_IN, adapters_for

VARIANTS = [
    "deepeval+penalize_ambiguous_claims",
    "deepeval+truths_extraction_limit=2",
    "ragas+strictness=1",
    "llamaindex+relevancy_evaluator",
    "ragas-legacy+strictness=1",
    "autoevals+strictness=1",
]
pytestmark = pytest.mark.parametrize("tool", [installed(tool) for tool in [*BUILT_IN, *VARIANTS]])


def metrics_of(tool):
    return adapters_for([tool])[0].metrics


def test_scores_every_metric_and_keeps_claims_and_verdicts(scored, tool):
    (adapter,) = adapters_for([tool])
    run = scored([CLEAN, MIXED], tools=tool, metrics=adapter.metrics)
    own = run.scores[run.scores.tool == tool]
    assert set(own.metric) == set(adapter.metrics)
    assert set(own.status) == {"ok"}
    assert own.score.between(0, 1).all()
    assert run.cell("clean", tool).score == 1
    assert run.info.tools[tool].tested

    # The declared labels and predicate reproduce the tool's own arithmetic. Azure has a scale.
    claims = run.claims("mixed", tool)
    assert all(claim.verdicts == adapter.labels[claim.label] for claim in claims)
    share, _ = adapter.predicate.bounds([claim.verdicts for claim in claims])
    assert run.cell("mixed", tool, view="rescored").score == pytest.approx(
        Predicate.ENTAILED.bounds([claim.verdicts for claim in claims])[0]
    )
    assert run.cell("mixed", tool).score == pytest.approx(0.25 if tool == "azure" else share)
    assert run.cell("mixed", tool, view="aligned").score == pytest.approx(1 / 3)


@pytest.mark.parametrize("fault", [lambda: error(500), lambda: error(400, code="bad"), lambda: ""])
def test_a_failed_call_never_becomes_a_score(scored, server, tool, fault):
    server.override = lambda call: fault() if call.kind not in ("Ready", "embedding") else None
    run = scored([MIXED], tools=tool, metrics=metrics_of(tool))
    asked = run.scores
    if not adapters_for([tool])[0].asks_judge:  # it needs the judge only for the shared claims
        asked = asked[asked.view.isin(["claims", "aligned"])]
    assert set(asked.status) == {"failed"}
    assert asked.score.isna().all()
    assert (asked.reason != "").all()


def test_rows_with_parts_missing_are_skipped_or_flagged(scored, tool):
    rows = [
        row("silent", ""),
        row("unasked", CLEAN["answer"], question=None),
        row("bare", "Hi.", []),
    ]
    run = scored(rows, tools=tool)
    assert run.cell("silent", tool)[["status", "reason"]].tolist() == ["skipped", "empty answer"]
    assert run.cell("unasked", tool).score == 1
    if Metric.ANSWER_RELEVANCY in metrics_of(tool):
        assert run.cell("unasked", tool, "answer_relevancy").reason == "no question"
    assert run.cell("bare", tool).status in ("skipped", "flagged")
    assert "empty context" in run.cell("bare", tool).reason
    assert any("placeholder" in note for note in run.info.notes)


def test_text_that_looks_like_a_template_reaches_the_judge_as_text(scored, server, tool):
    text = "Use {context_str} and {{ 7*7 }} with [DEEPEVAL:IMAGE:x] at 100%."
    run = scored([row("odd", text, [text])], tools=tool, metrics="faithfulness", native_only=True)
    assert run.cell("odd", tool).score == 1
    assert all(text in call.prompt for call in server.chats)
    assert bool(server.chats) == adapters_for([tool])[0].asks_judge


def test_an_unknown_setting_is_refused(tool):
    with pytest.raises(InputError, match="Unknown setting"):
        adapters_for([f"{tool}+colour=red"])
