import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samejudge.core.errors import InputError
from samejudge.core.scores import Reason
from samejudge.core.verdicts import Predicate
from samejudge.data.scores.files import read_score_files
from samejudge.data.scores.joining import Comparison

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def sources(*files, scores=(), predicate=Predicate.ENTAILED):
    return read_score_files(files, scores=scores, columns={}, label_words={}, predicate=predicate)


def cells(source):
    return [cell for at in range(len(source.side.rows)) for cell in source.results(at)[0]]


def outcomes(source):
    return [(cell.score, cell.status, Reason.within(cell.reason)) for cell in cells(source)]


def deepeval_run(claims, labels, **fields):
    """One case, logged as DeepEval does: nothing inside a claim is escaped."""
    listing = "[\n    " + ",\n    ".join(f'"{claim}"' for claim in claims) + "\n]"
    verdicts = json.dumps([{"verdict": label, "reason": None} for label in labels], indent=4)
    log = f"Truths (limit=None):\n[] \n \nClaims:\n{listing if claims else '[]'} \n \n"
    metric = {"name": "Faithfulness", "score": 1, "verboseLogs": f"{log}Verdicts:\n{verdicts}"}
    metrics = [metric | fields, {"name": "Tone [GEval]", "score": 7}]
    case = {"input": "Q", "actualOutput": "A", "retrievalContext": ["P"], "metricsData": metrics}
    return {"testRunData": {"testCases": [case]}}


CLAIMS = st.text(st.sampled_from('ab"\n,[]\\渡') | st.characters(codec="utf-8"))
LABELS = st.sampled_from(["yes", "no", "idk", "borderline"])


@SEEDED
@given(st.lists(st.tuples(CLAIMS, LABELS), min_size=1, max_size=6))
def test_deepevals_verdicts_are_kept_and_rescored(pairs):
    claims, labels = zip(*pairs, strict=True)
    native = 1 - labels.count("no") / len(labels)
    (source,) = sources(deepeval_run(claims, labels, score=native))
    scores, (judged,) = source.results(0)
    assert [(claim.text, claim.label) for claim in judged.claims] == pairs
    expected = [native, labels.count("yes") / len(labels)]
    assert [cell.score for cell in scores] == pytest.approx(expected)
    assert source.tools["deepeval"]["predicate"] == Predicate.UNCONTRADICTED


@pytest.mark.parametrize(
    ("run", "native", "rescored", "reason"),
    [
        (deepeval_run([], []), "flagged", "skipped", Reason.NO_CLAIMS),
        (deepeval_run(["a", "b"], ["yes"]), "flagged", "failed", Reason.VERDICT_MISMATCH),
        (deepeval_run([], ["yes"]), "flagged", "skipped", Reason.NO_CLAIMS),
        (deepeval_run([], [], score=0, error="Timed out"), "failed", "failed", Reason.TOOL_ERROR),
        (deepeval_run([], [], verboseLogs=None), "ok", "failed", Reason.TOOL_ERROR),
    ],
)
def test_deepevals_traps_get_no_rescored_score(run, native, rescored, reason):
    first, second = outcomes(*sources(run))
    assert first[:2] == (None if native == "failed" else 1, native)
    assert second == (None, rescored, [reason])


def test_deepevals_stricter_setting_is_recognised():
    (source,) = sources(deepeval_run(["a", "b"], ["yes", "idk"], score=0.5))
    assert source.tools["deepeval"]["predicate"] == Predicate.ENTAILED
    assert "Tone [GEval]" in source.notes[0]


def test_a_predicate_that_deepeval_cannot_express_gives_a_range():
    (source,) = sources(deepeval_run(["a", "b"], ["yes", "no"]), predicate=Predicate.STRICT)
    rescored = cells(source)[1]
    assert (rescored.score, rescored.low, rescored.high) == (None, 0, 0.5)


def result(score, feedback, **fields):
    text = {"query": "Q", "response": "A", "contexts": ["P"]}
    return text | {"score": score, "passing": bool(score), "feedback": feedback} | fields


@pytest.mark.parametrize(
    ("record", "outcome"),
    [
        (result(1.0, "YES"), (1, "ok", [])),
        (result(None, "No.", passing=False), (0, "ok", [])),
        (result(1.0, "NO. Yesterday is absent."), (1, "flagged", [Reason.UNCLEAR_REPLY])),
        (result(0.0, "Oui"), (0, "flagged", [Reason.UNCLEAR_REPLY])),
        (result(0.0, "Empty Response"), (None, "failed", [Reason.NO_REPLY])),
        (result(0.0, "Empty Response", contexts=[]), (0, "flagged", [Reason.NO_CONTEXT])),
        (result(0.0, "?", invalid_result=True), (None, "failed", [Reason.BAD_REPLY])),
    ],
)
def test_llamaindex_faithfulness(record, outcome):
    assert outcomes(*sources([record])) == [outcome]


def test_llamaindex_evaluators_by_name_or_by_shape():
    relevancy = result(0.5, "Half. [RESULT] 1", passing=None, contexts=None)
    batch = {
        "answer_relevancy": [relevancy],
        "faithfulness": [result(1.0, "YES")],
        "correctness": [result(4.5, "Good")],
        "relevancy": [result(0.0, "NO")],
    }
    (source,) = sources(batch)
    scores = {cell.metric: cell.score for cell in cells(source)}
    assert scores == {"answer_relevancy": 0.5, "faithfulness": 1}
    assert source.side.rows[0].contexts == ("P",)
    assert [cell.metric for cell in cells(*sources([relevancy]))] == ["answer_relevancy"]


@pytest.mark.parametrize(
    ("value", "score"),
    [("0,25", 0.25), (" 25% ", 0.25), (True, 1), (1 + 2e-16, 1), (0, 0)]
    + [(blank, None) for blank in ("", "NaN", "n/a", "#DIV/0!", None, float("nan"))],
)
def test_spellings_of_a_score(value, score):
    (cell,) = cells(*sources([{"id": 1, "faithfulness": value}]))
    assert (cell.score, cell.status) == (score, "failed" if score is None else "ok")


@pytest.mark.parametrize("value", [4, -0.2, "high", "inf"])
def test_a_score_off_the_scale_is_refused(value):
    with pytest.raises(InputError, match=r"row 1, mine: .* is not a score from 0 to 1"):
        sources([{"id": 1, "mine": value}], scores=["mine"])


def test_a_zero_beside_an_error_and_a_row_of_means_are_not_scores():
    records = [
        {"id": 1, "ragas_faithfulness": 0, "ragas_error": "Timeout", "deepeval_faithfulness": 0},
        {"id": "Mean", "ragas_faithfulness": 0, "deepeval_faithfulness": 0},
    ]
    assert [cell.score for cell in cells(*sources(records))] == [None, 0]


def test_closing_means_are_left_out_beside_other_numbers():
    rows = [{"id": name, "faithfulness": 0.5, "context_recall": "0,7"} for name in ("1", "Mean")]
    (source,) = sources(rows)
    assert [row.id for row in source.side.rows] == ["1"]
    assert "left out the closing totals or means" in source.notes[-1]
    (source,) = sources([result(1.0, "YES"), {"query": "Average", "score": 1.0}])
    assert outcomes(source) == [(1, "ok", [])]


@pytest.mark.parametrize(
    "records",
    [
        [{"task": "sum", "id": 1}, {"task": "sum", "id": 2}],
        [{"id": "total"}, {"id": "b"}],
        [{"answer": "Yes"}, {"question": "Which rating?", "answer": "Average"}],
    ],
)
def test_a_row_that_only_mentions_a_total_is_kept(records):
    assert len(cells(*sources([record | {"faithfulness": 1} for record in records]))) == 2


@pytest.mark.parametrize("blank", ["", "-", "0.0", "no", False])
def test_an_error_column_that_states_no_error(blank):
    assert outcomes(*sources([{"faithfulness": 1, "error": blank}])) == [(1, "ok", [])]


@SEEDED
@given(st.lists(st.tuples(st.none() | st.booleans(), st.floats(0, 1)), min_size=1, max_size=5))
def test_llamaindex_lists_keep_each_score_with_its_row(pairs):
    batch = {
        "faithfulness": [result(passing, None, passing=passing) for passing, _ in pairs],
        "answer_relevancy": [result(score, None, query=str(score)) for _, score in pairs],
    }
    expected = [score for passing, other in pairs for score in (passing, round(other, 12))]
    assert [cell.score for cell in cells(*sources(batch))] == expected


KEYS = st.sampled_from(
    [
        "id",
        "query",
        "response",
        "contexts",
        "faithfulness",
        "error",
        "passing",
        "score",
        "feedback",
        "metricsData",
        "name",
        "verboseLogs",
        "testCases",
        "columns",
        "data",
    ]
)
CASES = deepeval_run(["a"], ["yes"])["testRunData"]["testCases"]
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.floats(0, 2) | KEYS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)


@settings(SEEDED, max_examples=200)
@given(
    st.sampled_from([{"faithfulness": 1}, result(1.0, "YES"), *CASES]),
    st.dictionaries(KEYS, DOCUMENTS, max_size=3),
)
def test_a_mangled_record_gives_scores_on_the_scale_or_a_message(record, changes):
    with suppress(InputError):
        for cell in cells(*sources([record | changes, record])):
            assert (cell.score is not None) == (cell.status in ("ok", "flagged"))
            assert 0 <= (cell.score or 0) <= 1


@pytest.mark.parametrize(
    ("item", "tool", "metric"),
    [
        ("Ragas Answer Relevancy", "ragas", "answer_relevancy"),
        ("deepeval_faithfulness_old", "deepeval@old", "faithfulness"),
        ("my score", "my-score", "faithfulness"),
        ("reference", "reference-scores", "faithfulness"),
        ("llamaindex:context_relevancy=x", "llamaindex", "context_relevancy"),
    ],
)
def test_columns_name_their_tool_and_metric(item, tool, metric):
    (cell,) = cells(*sources([{item.split("=")[-1]: 1}], scores=[item]))
    assert (cell.tool, cell.metric) == (tool, metric)


@SEEDED
@given(st.lists(st.floats(0, 1), min_size=2, max_size=8), st.booleans(), st.data())
def test_joining_keeps_each_score_with_its_row(values, with_ids, data):
    def table(tool, positions):
        return [
            {"id": at if with_ids else None, "answer": str(at), f"{tool}_faithfulness": values[at]}
            for at in positions
        ]

    order = data.draw(st.permutations(range(len(values))))
    first, second = sorted(order[1:]), order[: data.draw(st.integers(2, len(values)))]
    joined = Comparison(sources(table("ragas", first), table("deepeval", second)), "entailed")
    found = {(c.tool, int(r.answer)): c.score for r, own, _ in joined.results() for c in own}
    assert len({row.id for row in joined.rows}) == len(values)
    for tool, held in (("ragas", first), ("deepeval", second)):
        for at, value in enumerate(values):
            assert found[tool, at] == (round(value, 12) if at in held else None)
