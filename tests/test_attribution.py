import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import synthetic_run

from samejudge.analysis.attribution import Step, attribute, attribute_pairs
from samejudge.core.errors import InputError
from samejudge.core.scores import View


def frame(rows):
    """Rows of two ladders, each a score or None for every view."""
    return pd.DataFrame(
        [
            (f"r{number}", tool, view.value, score)
            for number, ladders in enumerate(rows)
            for tool, ladder in zip("ab", ladders, strict=True)
            for view, score in zip(View, ladder, strict=True)
        ],
        columns=["id", "tool", "view", "score"],
    ).assign(metric="faithfulness", repeat=0, status="ok", reason="")


def test_each_step_is_the_gap_before_minus_the_gap_after():
    result = attribute(frame([([1, 0.5, 0.75, 0.75, 0.75], [0, 0, 0, 0, 0.5])]), "a", "b")
    assert result.rows.loc["r0"].to_dict() == {
        "native": 1,
        "predicate": 0.5,
        "evidence": -0.25,
        "claims": 0,
        "aggregation": 0.5,
        "remainder": 0.25,
    }


whole = st.lists(st.floats(0, 1), min_size=5, max_size=5)
broken = st.tuples(whole, st.integers(0, 4)).map(lambda x: [*x[0][: x[1]], None, *x[0][x[1] + 1 :]])


@settings(derandomize=True, max_examples=40, database=None, deadline=None)
@given(
    st.lists(st.tuples(whole, whole), min_size=1, max_size=5),
    st.lists(st.tuples(broken, whole) | st.tuples(whole, broken), min_size=1, max_size=3),
    st.integers(0, 99),
)
def test_steps_add_up_to_the_native_gap_beside_failed_cells(scored, failed, seed):
    result = attribute(frame(scored + failed).sample(frac=1, random_state=seed), "a", "b")
    gaps = {f"r{number}": abs(a[0] - b[0]) for number, (a, b) in enumerate(scored)}
    assert result.rows[list(Step)].sum(axis=1).to_dict() == pytest.approx(gaps, abs=1e-11)
    mean = sum(gaps.values()) / len(gaps)
    assert result.means[list(Step)].sum() == pytest.approx(mean, abs=1e-11)


def test_rows_without_claims_stand_apart(tmp_path):
    folder = synthetic_run(tmp_path, 40, refusals=0.3, failures=0.1, repeats=2)
    refusals = [row.id for row in folder.rows() if row.answer.startswith("I cannot")]
    results = attribute_pairs(folder.scores())
    assert [(r.first, r.second) for r in results] == [
        ("ragas", "deepeval"),
        ("ragas", "llamaindex"),
        ("deepeval", "llamaindex"),
    ]
    assert results[2].no_claims.to_dict() == dict.fromkeys(refusals, 1)
    assert results[0].no_claims.isna().all()
    for result in results:
        assert sorted(result.no_claims.index) == sorted(refusals)
        assert not result.rows.index.isin(refusals).any()


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"native_only": True}, "not aligned"),
        ({"predicate": "uncontradicted"}, "ragas cannot express"),
        ({"failures": 1}, "no row was scored"),
    ],
)
def test_says_why_it_is_undefined(tmp_path, options, why):
    result = attribute(synthetic_run(tmp_path, 6, **options).scores(), "ragas", "deepeval")
    assert result.rows.empty
    assert why in result.undefined


def test_bad_frames_are_refused():
    scores = frame([([1] * 5, [1] * 5)])
    with pytest.raises(InputError, match="Unknown tool 'c'"):
        attribute(scores, "a", "c")
    with pytest.raises(InputError, match="no column 'view'"):
        attribute(scores.drop(columns="view"), "a", "b")
    with pytest.raises(InputError, match="two cells"):
        attribute(pd.concat([scores, scores]), "a", "b")
