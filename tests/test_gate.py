import json
from xml.etree import ElementTree

import pytest
import typer
from synthetic import TOOLS
from typer.testing import CliRunner

from samejudge.cli import gate as command
from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell
from samejudge.report.gate import gate
from samejudge.store.folder import RunFolder
from samejudge.store.info import RunInfo

F = "ragas:faithfulness"


@pytest.fixture
def run(tmp_path):
    """A run from Ragas's scores: a number, a (low, high) range, or "status:reason"."""

    def build(
        *scores, times=(), view="native", metric="faithfulness", status="finished", prefix="r"
    ):
        results = []
        for number, score in enumerate(scores):
            match score:
                case str():
                    outcome = (None, None, None, *score.split(":"))
                case tuple():
                    outcome = (None, *score, "range", "")
                case _:
                    outcome = (score, None, None, "ok", "")
            time = times[number] if times else None
            row = Row(id=f"{prefix}{number}", question="q", answer="a", contexts=(), time=time)
            cells = (
                [] if score is None else [Cell(row.id, "ragas", metric, view, 0, None, *outcome)]
            )
            results.append((row, cells, ()))
        folder = RunFolder(tmp_path)
        folder.write_results(results)
        folder.write_info(
            RunInfo(
                status=status, data="d", rows=len(scores), pin=None, tools=TOOLS, metrics=[metric]
            )
        )
        return folder

    return build


@pytest.fixture
def file(tmp_path):
    def write(*tests):
        (tmp_path / "tests.json").write_text(json.dumps(tests))
        return tmp_path / "tests.json"

    return write


def metric_test(operator=">", value=0.9, measurement="faithfulness", **fields):
    limit = {"insightName": "metrics", "measurement": measurement}
    return {
        "name": "Grounded, on average",
        "subtype": "metricThreshold",
        "thresholds": [limit | {"operator": operator, "value": value}],
        "subpopulationFilters": None,
    } | fields


def daily(**fields):
    return metric_test(mode="monitoring", evaluationWindow=86400, **fields)


def outcomes(folder, **options):
    return [check.outcome for check in gate(folder, **options).checks]


def test_a_mean_exactly_at_its_limit_passes(run):
    assert outcomes(run(0.7, 0.7, 0.7), min=f"{F}=0.7,{F}=0.7001") == ["pass", "fail"]
    assert gate(run(0.333333333333), min={F: 1 / 3}, min_row={F: 1 / 3})


def test_a_near_miss_shows_enough_digits(run):
    assert "Mean 0.8999, needs >= 0.9" in str(gate(run(0.8999), min={F: 0.9}))


def test_rows_may_fail_up_to_a_share(run):
    folder = run(1, 0.5, 0.8, 1)
    assert not gate(folder, min_row={F: 0.8})
    assert gate(folder, min_row={F: 0.8}, max_failing=0.25)
    assert not gate(folder, min_row={F: 0.9}, max_failing=0.25)


def test_review_lists_rows_and_only_block_fails(run):
    folder = run(0.75, 1, 0.5)
    result = gate(folder, review={F: 0.8}, block={F: 0.7})
    assert [list(check.below) for check in result.checks] == [["r2", "r0"], ["r2"]]
    assert not result
    assert gate(folder, review={F: 0.8}, block={F: 0.5})


@pytest.mark.parametrize("gap", ["failed:no reply", "skipped:empty answer", None])
def test_too_many_cells_without_a_score_fail(run, gap):
    folder = run(1, 1, 1, gap)
    assert outcomes(folder, min={F: 0.5}, min_row={F: 0.5}) == ["error", "error"]
    assert gate(folder, min={F: 0.5}, max_unscored=0.25)


def test_refusals_are_counted_but_excused(run):
    result = gate(run(1, "skipped:no claims"), min={F: 1})
    assert result
    assert "1 no claims" in result.checks[0].basis


def test_nothing_passes_without_finished_scores(run):
    lax = {"min": {F: 0}, "max_unscored": 1}
    assert not gate(run(1, "pending:"), **lax)
    assert not gate(run("skipped:no claims"), **lax)
    assert not gate(run(1, status="running"), **lax)
    assert not gate(run(1), view="aligned", **lax)


def test_ranges_decide_only_when_both_ends_agree(run):
    folder = run((0.5, 1), (0.7, 0.8), view="aligned")
    limits = [f"{F}={value}" for value in (0.6, 0.7, 0.95)]
    assert outcomes(folder, min=limits, view="aligned") == ["pass", "error", "fail"]
    assert outcomes(folder, min_row=f"{F}=0.5,{F}=0.6", view="aligned") == ["pass", "fail"]


def test_relevancy_uses_its_last_view(run):
    folder = run(0.8, metric="answer_relevancy", view="rescored")
    assert gate(folder, min="ragas:answer_relevancy=0.8", view="aligned")


def test_openlayer_operators(run, file):
    tests = file(*(metric_test(sign, 0.75) for sign in (">", ">=", "<", "<=", "is", "!=")))
    assert outcomes(run(0.5, 1), tests=tests) == ["fail", "pass", "fail", "pass", "pass", "fail"]


@pytest.mark.parametrize(
    "test",
    [
        metric_test(measurement="contextRecall"),
        metric_test(measurement="answerRelevancy"),
        metric_test(subtype="characterLength"),
        metric_test(subpopulationFilters={"country": "FR"}),
        metric_test(operator="~"),
        metric_test(value=True),
        metric_test(thresholds=[]),
        metric_test(mode="monitoring"),
        daily(),
    ],
)
def test_a_test_that_cannot_be_evaluated_fails_unless_skipped(run, file, test):
    folder, tests = run(1), file(test, metric_test(name="Other"))
    assert outcomes(folder, tests=tests) == ["error", "pass"]
    assert gate(folder, tests=tests, skip=test["name"])


def test_skipping_everything_does_not_pass(run, file):
    assert not gate(run(1), tests=file(metric_test()), skip="Grounded, on average")
    assert not gate(run(1), tests=file(metric_test()), mode="monitoring")


def test_monitoring_windows(run, file):
    # The second row is exactly a day older than the third, which names no zone.
    folder = run(1, 0, 1, times=["2026-02-20", "2026-03-02T14:00+02:00", "2026-03-03T12:00"])
    assert gate(folder, tests=file(daily()))
    assert outcomes(folder, tests=file(daily(delayWindow=3600))) == ["fail"]
    assert outcomes(folder, tests=file(daily()), now="2026-03-02T12:00Z") == ["fail"]
    assert outcomes(folder, tests=file(daily()), now="2026-04-01") == ["error"]
    assert outcomes(folder, tests=file(daily()), all_windows=True) == ["pass", "fail", "pass"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give the gate a rule"),
        ({"min": "ragas=0.9"}, "takes TOOL:METRIC=VALUE"),
        ({"min": "raggas:faithfulness=1"}, "Did you mean 'ragas'"),
        ({"min": f"{F}=90"}, "from 0 to 1"),
        ({"min": f"{F}=nan"}, "from 0 to 1"),
        ({"min": f"{F}=1", "max_failing": 0.1}, "needs --min-row"),
        ({"min": f"{F}=1", "skip": "x"}, "need --tests"),
        ({"min": f"{F}=1", "junit": "."}, "Cannot write"),
        ({"tests": "absent.json"}, "Cannot read absent.json"),
    ],
)
def test_bad_options(run, options, message):
    with pytest.raises(InputError, match=message):
        gate(run(1), **options)


def test_bad_tests(run, file):
    with pytest.raises(InputError, match=r"tests\.json, test 2, mode"):
        gate(run(1), tests=file(metric_test(), metric_test(mode="live")))
    with pytest.raises(InputError, match="Did you mean 'Grounded, on average'"):
        gate(run(1), tests=file(metric_test()), skip="Grounded on average")
    with pytest.raises(InputError, match="ISO 8601"):
        gate(run(1), tests=file(daily()), now="yesterday")


def test_the_command_exits_1_and_writes_junit_with_text_kept_as_text(run, file, tmp_path):
    hostile = "<a>[/b]\x1b[2J"
    folder, junit = run(0.5, 1, prefix=hostile), tmp_path / "out" / "junit.xml"
    tests = file(metric_test(name=hostile), metric_test("<", name=hostile), metric_test(name="s"))
    app = typer.Typer()
    app.command()(command.gate)
    assert CliRunner().invoke(app, [str(folder.path), "--min", f"{F}=0.75"]).exit_code == 0

    arguments = [folder.path, "--block", f"{F}=0.7", "--tests", tests, "--skip", "s"]
    result = CliRunner().invoke(app, list(map(str, [*arguments, "--junit", junit])))
    assert result.exit_code == 1
    assert "<a>[/b]\\x1b[2J0=0.5" in result.output
    suite = ElementTree.parse(junit).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "2", "1"]
    assert len({case.get("name") for case in suite.iter("testcase")}) == 4
    assert suite.find("testcase/failure").text.endswith("<a>[/b]\\x1b[2J0\t0.5")
