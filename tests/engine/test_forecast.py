"""--dry-run."""

import pytest
from ferry import distinct

import samejudge


def test_it_foretells_the_calls_without_making_one_or_writing_a_file(judge_options, server, scored):
    options = {"native_only": True, "price": (1, 2)}
    forecast = samejudge.run(distinct(8), dry_run=True, **judge_options, **options)
    assert server.calls == []
    assert not judge_options["out"].exists()

    usage = scored(distinct(8), **options).info.usage
    for tool in ("ragas", "deepeval", "llamaindex"):
        assert forecast.calls[tool] == sum(each.calls for each in usage if each.tool == tool)
    total = forecast.loc["total"]
    assert total.cost == pytest.approx((total.input_tokens + 2 * total.output_tokens) / 1e6)


def test_finished_work_is_left_out_and_a_large_dataset_is_scaled_up(judge_options, scored):
    options = {"tools": "deepeval", "metrics": "answer_relevancy", "native_only": True}
    scored(distinct(5), **options)
    forecast = samejudge.run(distinct(1005), dry_run=True, **judge_options, **options)
    assert forecast.calls["total"] == 2000
    assert forecast.cost.isna().all()
