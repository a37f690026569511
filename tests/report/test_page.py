import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import covey

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"
LAPTOP, PHONE = 1280, 375


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, report, width=LAPTOP):
    """The page, once it has drawn every figure, fitted the screen, and asked for nothing."""
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    marks = ".scatterlayer .trace path, .heatmaplayer image"
    page.wait_for_function(
        "marks => [...document.querySelectorAll('.plot')].every(p => p.querySelector(marks))",
        arg=marks,
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    yield page
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    page.close()


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_the_report_draws_every_figure_offline(browser, tmp_path, width):
    result = covey.cluster(EXAMPLE, compare="churned")
    with opened(browser, result.save(tmp_path)[1], width) as page:
        assert page.locator(".plot").count() == 7
        assert page.locator("article h3 span:last-child").all_inner_texts() == [
            cluster.name for cluster in result.clusters
        ]


@pytest.mark.parametrize("k", [1, 3])
def test_the_smallest_table_has_a_report(browser, tmp_path, k):
    with opened(browser, covey.cluster({"x": [0, 1.5, 10]}, k=k).save(tmp_path)[1]) as page:
        assert page.locator("article").count() == k


def test_markup_stays_text(browser, tmp_path):
    column, level, known = "</script><b>%{x}$a$", "<img src=x>", "<a href='x'>&amp;</a>"
    halves = np.arange(40) % 2
    frame = {
        column: halves * 10 + np.arange(40) % 7 / 4,
        "kind": np.where(halves, level, "<i>plain</i>"),
        "<u>known": np.where(halves, known, "other"),
    }
    pl.DataFrame(frame).write_csv(path := tmp_path / "<s>name.csv")
    result = covey.cluster(path, k=2, compare="<u>known")
    assert "<img" not in result._repr_html_()
    with opened(browser, result.save(tmp_path / "out")[1]) as page:
        assert page.locator("main :is(img, a, s, u, i)").count() == 0
        assert page.locator(".source").inner_text() == path.name
        assert {column, known} <= set(page.locator(".ytick").all_text_contents())
        page.evaluate(
            "Plotly.Fx.hover(document.querySelectorAll('.plot')[1], "
            "[{curveNumber: 0, pointNumber: 0}])"
        )
        assert column in page.locator(".hovertext").text_content()


def test_the_report_stays_small_with_many_rows_columns_and_clusters(tmp_path):
    X = np.random.default_rng(0).normal(size=(25_000, 24))
    frame = pl.DataFrame(X, schema=[f"{'long name ' * 20}{i}" for i in range(24)])
    assert covey.cluster(frame, k=150).save(tmp_path)[1].stat().st_size < 8_000_000
