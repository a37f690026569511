import json
import re
import shlex
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import covey
from covey.cli.main import main
from covey.report.page import write_report

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"
LAPTOP, PHONE, PAPER = 1280, 375, 700
MAP = "document.querySelector('#map .plot')"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def result():
    return covey.cluster(EXAMPLE, compare="churned")


@contextmanager
def opened(browser, result, folder):
    """The page, which must draw every figure, fit a laptop and a phone, and ask for nothing."""
    report = result.save(folder)[1]
    page = browser.new_page(viewport={"width": LAPTOP, "height": 800}, offline=True)
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    page.wait_for_function(
        "() => [...document.querySelectorAll('.plot')].every(p => p.querySelector('.trace path'))"
    )
    yield page
    page.set_viewport_size({"width": PHONE, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    page.wait_for_function(f"() => {MAP}.querySelector('svg').clientWidth < {PHONE}")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    page.close()


def on_the_map(page):
    """The label and the position of each row that is drawn, by its number."""
    traces = page.evaluate(f"{MAP}.data.filter(trace => 'meta' in trace)")
    return {
        row: (trace["meta"], x)
        for trace in traces
        for row, x in zip(trace["customdata"], trace["x"], strict=True)
    }


def test_the_answer_comes_first_and_every_figure_is_a_method(browser, result, tmp_path):
    with opened(browser, result, tmp_path) as page:
        assert f"{len(result.clusters)} {result.verdict} clusters" in page.inner_text("h1")
        assert page.locator("article h3 bdi").all_inner_texts() == [c.name for c in result.clusters]
        churn = pl.read_csv(EXAMPLE).filter(result.labels == 0)["churned"].eq("yes").mean()
        assert page.inner_text("#cluster-0 .outcome").startswith(f"churned: yes {churn:.0%}")
        assert "holds sample rows" in page.inner_text("footer")
        figures = page.eval_on_selector_all("figure", "figures => figures.map(one => one.id)")
        assert figures == [
            "gaps",
            "stability",
            "silhouettes",
            "dendrogram",
            "scores",
            "elbow",
            "silhouette_by_k",
        ]
        for name in figures:
            drawn = page.evaluate(f"document.querySelector('#{name} .plot').data.at(-1).y")
            assert list(getattr(result.plot, name)().data[-1].y) == drawn
            assert page.inner_text(f"#{name} figcaption p").endswith(".")


def test_the_map_switches_to_a_runner_up_that_its_command_selects(
    browser, result, tmp_path, monkeypatch
):
    with opened(browser, result, tmp_path / "chosen") as page:
        chosen = on_the_map(page)
        assert [chosen[row + 2][0] for row in range(2000)] == result.labels.tolist()
        page.click("text=Best separated")
        assert page.is_visible("text=This view flatters")
        flattering = on_the_map(page)
        assert [x for _, x in flattering.values()] != [x for _, x in chosen.values()]
        page.check("[name=answer][value='1']")
        shown, line = on_the_map(page), page.inner_text("aside pre:visible")
    monkeypatch.chdir(EXAMPLE.parent)
    with pytest.raises(SystemExit):
        main([*shlex.split(line)[1:], "-o", str(tmp_path / "other")])
    selected = pl.read_csv(tmp_path / "other" / "labelled.csv")["cluster"]
    labels = [shown[row + 2][0] for row in range(2000)]
    assert adjusted_rand_score(labels, selected) > max(
        0.95, adjusted_rand_score(labels, result.labels)
    )


def test_printing_unfolds_the_cards_and_fits_the_figures_to_the_paper(browser, result, tmp_path):
    with opened(browser, result, tmp_path) as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator("article details[open]").count() == len(result.clusters)
        assert page.evaluate(f"{MAP}.querySelector('svg').clientWidth") == PAPER
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        assert page.locator("details[open]").count() == 0


@pytest.mark.parametrize("k", [1, 3])
def test_the_smallest_table_has_a_report(browser, tmp_path, k):
    with opened(browser, covey.cluster({"x": [0, 1.5, 10]}, k=k), tmp_path) as page:
        assert page.locator("article").count() == k


def test_density_adds_its_curve_and_its_noise(browser, tmp_path):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(200, 2)), rng.normal(12, 1, (200, 2)), [[-30, 40], [40, -30]]])
    with opened(browser, covey.cluster(X, algorithm="dbscan"), tmp_path) as page:
        assert "eps" in page.inner_text("#k_distances")
        assert "Fits no cluster" in page.inner_text(".legend")
        assert on_the_map(page)[401][0] == -1


def test_a_continuum_has_slices_and_no_clusters(browser, tmp_path):
    result = covey.cluster(np.random.default_rng(0).random((400, 3)))
    with opened(browser, result, tmp_path) as page:
        assert page.inner_text("h1").startswith("No natural groups found")
        parts = "h1, article, #differences, #map, figure, #choice h2"
        assert "cluster" not in " ".join(page.locator(parts).all_inner_texts()).lower()


def test_markup_stays_text(browser, tmp_path):
    column, level, known = "</script><b>%{x}$a$", "<img src=x>", "<a href='x'>&amp;</a>"
    halves = np.arange(40) % 2
    frame = {
        column: halves * 10 + np.arange(40) % 7 / 4,
        "kind": np.where(halves, level, "<i>plain</i>"),
        "<u>known": np.where(halves, known, "other"),
        "name": [f"<!--<s>{row}/* plotly */" for row in range(40)],
    }
    pl.DataFrame(frame).write_csv(path := tmp_path / "<s>name.csv")
    result = covey.cluster(path, k=2, compare="<u>known", row_label="name")
    assert "<img" not in result._repr_html_()
    with opened(browser, result, tmp_path / "out") as page:
        assert page.locator("main :is(img, a:not([href^='#']), s, u, i:not(:empty))").count() == 0
        assert page.inner_text(".source") == path.name
        assert {column, known} <= set(page.locator(".shaded th").all_inner_texts())
        assert page.text_content("#map .xtitle") == column
        page.evaluate(f"Plotly.Fx.hover({MAP}, [{{curveNumber: 0, pointNumber: 0}}])")
        assert all(text in page.text_content(".hovertext") for text in (column, "<!--<s>"))


def test_without_rows_no_file_holds_a_rows_values(browser, tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 2)) + 9 * (np.arange(200) % 2)[:, None]
    X = np.vstack([X, [[77.5, -88.25]]]).round(7)
    frame = {"a": X[:, 0], "b": X[:, 1], "who": [f"person{row}x" for row in range(201)]}
    result = covey.check(frame, [0, 1] * 100 + [2], rows=False, row_label="who")
    with opened(browser, result, tmp_path) as page:
        assert on_the_map(page) == {}
        assert page.locator("#map .js-fill").count() >= 2
        written = page.text_content("main") + json.dumps(result.summary())
    assert not [word for word in ("person", "Row ", "77.5", "88.2") if word in written]
    # A quartile may fall on a row.
    assert len(set(re.findall(r"-?[\d.]+", written)) & set(map(str, X.ravel().tolist()))) <= 6


def test_the_report_stays_small_with_many_rows_clusters_and_long_names(tmp_path):
    X = np.random.default_rng(0).normal(size=(3_000, 12))
    frame = pl.DataFrame(X, schema=[f"{i}{'<長い名前>' * 40}" for i in range(12)])
    frame = frame.with_columns(who=pl.Series([f"{row}{'<&>' * 40}" for row in range(3_000)]))
    summary = covey.check(frame, np.arange(3_000) % 150, row_label="who")._findings.summary
    write_report(summary, path := tmp_path / "report.html")
    assert path.stat().st_size < 8_000_000
    assert path.read_bytes().count(b"<article ") == 150
    warned = replace(summary, warnings=("<" * 5_000,) * 1_000, columns=summary.columns * 99)
    write_report(
        replace(
            warned,
            description=replace(
                summary.description,
                clusters=tuple(
                    replace(one, rule=replace(one.rule, sql="&" * 1_400))
                    for one in summary.clusters
                ),
            ),
        ),
        path,
    )
    assert path.stat().st_size < 8_000_000
    assert b"summary.json lists 900 more warnings" in path.read_bytes()
