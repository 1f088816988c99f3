import pandas as pd
import pytest
from matplotlib.text import Text
from synthetic import synthetic_run
from typer.testing import CliRunner

from samejudge.api.results import load
from samejudge.cli import app
from samejudge.core.errors import InputError


@pytest.fixture
def run(tmp_path):
    return load(synthetic_run(tmp_path / "run", 20, labelled=0, metrics=("faithfulness",)).path)


def test_frames_join_on_id(run):
    assert run.rows["topic"].nunique() == 3
    assert set(run.claims["id"]) == set(run.scores["id"]) == set(run.rows["id"])
    claim = run.claims.dropna(subset="span").merge(run.rows, on="id").iloc[0]
    assert claim["answer"][slice(*claim["span"])] == claim["text"]


def test_attribution_adds_up(run):
    means, rows = run.attribution(), run.attribution(rows=True)
    assert len(rows) == means["rows"].sum()
    parts = means.loc[:, "predicate":"remainder"].sum(axis="columns")
    assert list(parts) == pytest.approx(list(means["native"]))


def test_the_waterfall_words_the_parts_of_the_frame(run):
    parts = run.attribution().loc[:, "predicate":"aggregation"].to_numpy().ravel().round(3)
    parts = parts[parts != 0]
    texts = run.agreement().figures["waterfall"].findobj(Text)
    labels = [text.get_text().split() for text in texts]
    signs = {"removes": 1, "adds": -1}
    shown = [signs[words[0]] * float(words[1]) for words in labels if words and words[0] in signs]
    assert min(parts) < 0 < max(parts)
    assert shown == pytest.approx(list(parts), abs=0.006)


def test_agreement_follows_its_options(run):
    found = run.agreement(view="aligned", by="topic", threshold=0.5)
    aligned = run.scores.query("view == 'aligned' and tool == 'ragas'").merge(run.rows, on="id")
    scores = aligned.query("topic == 'travel'")["score"].dropna()
    line = found.tables["tools"].set_index(["Group", "Tool"]).loc["travel", "Ragas"]
    assert line["Pass rate"] == pytest.approx((scores >= 0.5).mean())
    assert found._repr_html_().count("<img") == len(found.figures) > 0
    assert "travel" in repr(found)
    with pytest.raises(InputError, match="Did you mean 'aligned'"):
        run.agreement(view="alined")


def test_displays_and_hands_on(run):
    assert "20 rows" in repr(run)
    assert f"disagree on {run.summary.lead.split} of" in run._repr_html_()
    assert "row-3" in repr(run.explain("row-3"))
    assert run.gate(min="ragas:faithfulness=0.1", max_unscored=1)
    assert not run.gate(min="ragas:faithfulness=1", max_unscored=1)
    assert "Ragas" in repr(run.translate("deepeval:0.5", "ragas"))


def test_the_summary_is_never_stale(run):
    run.report(by="topic")
    assert run.summary.by == "topic"
    synthetic_run(run.path, 7)
    assert run.summary.lead.base.rows == 7


def test_the_command_keeps_labels_and_thresholds(run, tmp_path):
    labels = tmp_path / "labels.csv"
    pd.DataFrame({"id": ["row-1", "row-2", "row-3"], "ok": ["fine", "bad", "fine"]}).to_csv(labels)
    options = "--column faithful=ok --label-words fine=true,bad=false --labels-random --no-text"
    command = ["report", str(run.path), "--labels", str(labels), "--threshold", "ragas=0.7"]
    result = CliRunner().invoke(app, command + options.split())
    assert "2 good, 1 bad and 17 unlabelled" in result.output

    assert "Museum" not in run.report().read_text("utf-8")
    assert run.summary.lead.base.tool("ragas").threshold == 0.7
    assert run.summary.lead.labelled.rates.labels_only.value == pytest.approx(2 / 3)
    assert run.info.label_source == "labels.csv"


@pytest.mark.parametrize(
    "options", [{"by": "topik"}, {"threshold": "raggas=1"}, {"column": "faithful=ok"}]
)
def test_a_bad_option_changes_nothing(run, options):
    before = run.info
    with pytest.raises(InputError):
        run.report(**{"threshold": 0.3} | options)
    assert run.info == before


def test_load_refuses_other_folders(tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        load(tmp_path)
