import pandas as pd
from synthetic import synthetic_run

from samejudge.analysis.quadrants import RETRIEVAL_UNMEASURED, Diagnosis, diagnose, find_quadrants
from samejudge.analysis.tables import RunTables
from samejudge.core.scores import Metric


def test_quadrants_with_retrieval_first():
    cases = [
        ("a", 1, 0.5, None, Diagnosis.SOUND),
        ("a", 0.9, 0.5, 0.5, Diagnosis.CONFIDENTLY_WRONG),
        ("b", 0.9, 0.5, 0.5, Diagnosis.SOUND),
        ("a", 1, 0.4, 1, Diagnosis.OFF_QUESTION),
        ("a", 0, 0, 1, Diagnosis.DRIFTING),
        ("a", 0, 1, 0.4, Diagnosis.RETRIEVAL),
        ("a", None, None, 0.4, Diagnosis.RETRIEVAL),
        ("a", None, 1, 1, "none"),
    ]
    scores = pd.DataFrame(cases, columns=["tool", *Metric, "expected"])
    found = diagnose(scores, {"b:faithfulness": 0.8})
    assert list(found.diagnosis.fillna("none")) == list(scores.expected)
    assert found.quadrant[5] == Diagnosis.CONFIDENTLY_WRONG


def test_a_declined_answer_has_no_quadrant(tmp_path):
    found = find_quadrants(RunTables(synthetic_run(tmp_path, 4, refusals=1)))
    assert found.rows.quadrant.isna().all()
    assert found.note.startswith("No row has both")


def test_says_when_context_relevancy_was_not_measured(tmp_path):
    clean = {"rows": 20, "failures": 0, "refusals": 0}
    without = find_quadrants(RunTables(synthetic_run(tmp_path, **clean)))
    assert without.note == RETRIEVAL_UNMEASURED
    assert [sum(counts.values()) for counts in without.counts.values()] == [20, 20, 20]
    measured = find_quadrants(RunTables(synthetic_run(tmp_path, metrics=tuple(Metric), **clean)))
    assert measured.note is None
    assert [counts[Diagnosis.RETRIEVAL] > 0 for counts in measured.counts.values()] == [True] * 3
