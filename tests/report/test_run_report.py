"""A run's report, in headless Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ppidask.report.blocks import Page, Section, Table, render_page
from ppidask.report.charts import Axis, Bar, BarChart, Line, LineChart
from ppidask.store.state import load_card
from tests.support.queried_runs import SCRIPT

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def run(runs, kind):
    """Made before the browser starts, whose event loop would be in Dask's way."""
    return runs[kind]


@pytest.fixture
def browser(run):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.mark.parametrize(("kind", "width"), [("default", 1280), ("paper", 360), ("untrained", 800)])
@pytest.mark.slow
def test_a_reader_can_search_sort_and_pick_a_protein(run, browser, width):
    trouble, requests = [], []
    page = browser.new_page(viewport={"width": width, "height": 800})
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := Path(run.url, "report.html").as_uri())

    def column(number):
        return page.locator(f"tr.pair td:nth-child({number})").all_inner_texts()

    assert column(1) == [str(rank) for rank in range(1, 16)]
    page.locator("tr.pair td").first.click()
    best = run.query(top=1).iloc[0]
    why = run.explain(best.protein_a, best.protein_b)
    evidence = why.steps[0].findings[0].evidence
    for protein, about in run.proteins.set_index("protein").to_dict("index").items():
        evidence = evidence.replace(protein, about.get("gene") or protein)
    assert evidence in page.inner_text("tr.evidence")

    page.get_by_role("button", name="Protein B").click()
    assert column(3) == sorted(column(3))
    page.get_by_role("button", name="Rank").click()
    page.get_by_role("button", name="Rank").click()
    ranks = [int(rank.replace(",", "")) for rank in column(1)]
    assert ranks == sorted(ranks, reverse=True)
    assert ranks[-1] > 15

    page.check("#only-new")
    assert set(column(4)) == {"new"}
    page.fill("#search", "<SCRIPT>al")
    assert column(2)
    assert all(SCRIPT in pair for pair in zip(column(2), column(3), strict=True))

    page.locator("tr.pair").get_by_role("button", name=SCRIPT).first.click()
    partners = run.query(SCRIPT, top=run.manifest["partners"]).protein_b.tolist()
    assert page.locator("#picture title").all_text_contents() == [*partners, SCRIPT]
    assert page.locator("#picture .centre text").first.text_content() == SCRIPT
    page.fill("#protein", partners[-1].lower())
    assert page.locator("#picture .centre title").text_content() == partners[-1]

    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (trouble, requests) == ([], [address])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_headline_figures_follow_from_the_ranking(runs, preset):
    ranking = pd.read_parquet(f"{runs[preset].url}/ranking").sort_values("rank")
    page = Path(runs[preset].url, "report.html").read_text()
    _, likely, recovered = re.findall(
        r"<strong>(.*?)</strong><span>(.*?)</span><small>(.*?)<", page
    )
    assert (
        likely[0] == f"{(ranking.probability[~ranking.known & ~ranking.reported] >= 0.5).sum():,}"
    )
    assert ("not held out" in recovered[1]) == (preset == "paper")
    if preset == "default":
        depth = int(re.search(r"best ([\d,]+)", recovered[2])[1].replace(",", ""))
        cutoff = ranking.score[~ranking.known].iloc[depth - 1]
        # The ranking scales known pairs down, like new ones; the report has them as in their folds.
        in_fold = np.sort(load_card(runs[preset].url).known_scores)
        factors = np.sort(ranking.score[ranking.known]) / in_fold
        assert factors == pytest.approx(np.clip(factors[0], 0.5, 1), rel=1e-5)
        assert recovered[0] == f"{(in_fold > cutoff).mean():.1%}"


def test_charts_leave_out_what_their_axes_cannot_show_and_text_is_escaped():
    line = Line(SCRIPT, [0, 1, 10, 100, 100], [0.5, 0, np.nan, 1, np.inf])
    bars = [Bar(SCRIPT, 0.1), Bar("none", None), Bar("sure", 10, 1, 10)]
    blocks = [
        LineChart(SCRIPT, [line], Axis(SCRIPT, log=True)),
        BarChart(SCRIPT, bars, Axis(log=True)),
        LineChart("no lines", []),
        Table([SCRIPT], [[SCRIPT]]),
    ]
    page = render_page(Page(SCRIPT, SCRIPT, [Section(SCRIPT, blocks)]))
    assert "<script" not in page
    assert re.findall(r'points="(.*?)"', page) == ["0.0,100.0 100.0,0.0"]
    spans = re.findall(r'<rect class="(\S+)" x="(.*?)%" width="(.*?)%"', page)
    assert spans == [
        ("series-1", "0.0", "50.0"),
        ("series-0", "50.0", "50.0"),
        ("interval", "50.0", "50.0"),
    ]
