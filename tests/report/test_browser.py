import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from synthetic import synthetic_run

from samejudge.report.writing import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = " </script></details><img src=x onerror=alert(1)><script>alert(1)</script> {{7*7}}"

pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs Chromium")


def test_the_report_in_a_browser(tmp_path):
    folder = synthetic_run(tmp_path, 40, suffix=HOSTILE, systems=("a" * 90, HOSTILE))
    cases = write_report(folder).casebook.cases
    address = (tmp_path / "report.html").as_uri()
    requests, trouble = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: trouble.append(happened))
        page.goto(address)
        visible = page.locator(".case:visible")

        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 6
        assert page.locator("script").count() == 1
        assert HOSTILE in page.locator(".case[open] .texts").inner_text()

        assert visible.count() < len(cases)
        while (more := page.locator(".group button:visible")).count():
            more.first.click()
        assert visible.count() == len(cases)

        kind = next(case.kind for case in cases if case.kind)
        page.locator("[name=kind]").select_option(kind)
        assert visible.count() == sum(case.kind == kind for case in cases)
        page.locator("[name=kind]").select_option("")

        page.locator("[name=fails]").select_option(label="DeepEval")
        assert visible.count() == sum(c.marks["deepeval"].passes is False for c in cases) > 0
        page.locator("[name=fails]").select_option("")

        page.locator("[name=finding]").select_option("shared blind spot")
        spots = [case for case in cases if case.finding == "shared blind spot"]
        assert visible.count() == len(spots) > 0
        page.locator("[name=finding]").select_option("")

        page.get_by_role("searchbox").fill("PRIZE design")
        prizes = [case for case in cases if "design prize" in str(case.excerpt)]
        assert 0 < visible.count() == len(prizes) < len(cases)
        page.get_by_role("searchbox").fill("no-such-words")
        assert page.locator("output").inner_text() == f"Matching cases: 0 of {len(cases)}"

        page.get_by_role("searchbox").fill("")
        page.set_viewport_size({"width": 360, "height": 700})
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert trouble == []
