"""What every report can do in a browser, shown on a made-up one."""

import shutil
import subprocess
import xml.etree.ElementTree as ET
from urllib.parse import unquote_plus

import numpy as np
import pytest
from matplotlib.image import imread

from aspecta import plots
from aspecta.results.charts import COLOURS, Chart, Dots, Mark, Scale, Series, dot_chart
from aspecta.results.exhibits import Choice, Each, Panel, chosen
from aspecta.results.pages import write_page
from aspecta.results.tables import Column, Table

ODD = '=1+1 "a, b" <img src=x> $\\input{x}$ 5% & _#~^ [κ]'
NAMES = [ODD, "שלום עולם 1", "long" * 40, *(f"Café number {n} of many" for n in range(3, 30))]
SCORES = [0.125, None, *np.linspace(-0.2, 0.987, 28).tolist()]
ENDS = [score and (score - 0.1, score + 0.1) for score in SCORES]
GRADES = {"strong": "green", "good": "blue", "fair": "", "weak": "red"}
TABLE = Table(
    "scores",
    "Scores",
    [
        Column("name", NAMES),
        Column("verdict", (list(GRADES) * 8)[:30], badges=GRADES),
        Column("κ", SCORES, 2, ENDS),
        *(Column(f"figure {n}", [1234567 + n] * 30, 0) for n in range(11)),
    ],
)
DOTS = [Dots(Series("the legend's words"), SCORES[:5], ENDS[:5])]
CHART = dot_chart("dots", ODD, NAMES[:5], Scale("κ", 0, 1), DOTS, {"chance": [0]})
MATRIX = np.random.default_rng(0).normal(size=(30, 40))
CLOUD = Chart(
    "cloud",
    Each(NAMES),
    Scale(),
    Scale(),
    [Mark("dots", Each(MATRIX), Each(-MATRIX))],
    [Series("")],
)


def saved_report(folder, *parts):
    folder.mkdir(exist_ok=True)
    write_page(
        "aspecta.space", "base.html", folder / "report.html", [Panel("All", parts)], title="T"
    )
    return folder


@pytest.fixture
def page(opened, tmp_path):
    return opened(saved_report(tmp_path, CHART, Choice("row", NAMES, [[CLOUD]], TABLE)))


def downloaded(page, within, button):
    with page.expect_download() as started:
        page.locator(within).get_by_role("button", name=button).click()
    return started.value.path()


def test_a_saved_chart_stands_alone_even_from_a_dark_page(page):
    page.emulate_media(color_scheme="dark")
    svg = downloaded(page, "#dots", "Save SVG").read_text("utf-8")
    words = "".join(ET.fromstring(svg).itertext())
    assert (
        "var(" not in svg and "the legend's words" in words and "chance" in words and ODD in words
    )
    picture = imread(downloaded(page, "#dots", "Save PNG"), "png")[..., :3]
    blue = np.array(list(bytes.fromhex(COLOURS["blue"][1:]))) / 255
    assert picture.mean() > 0.9 and (np.abs(picture - blue).max(axis=2) < 0.01).any()


def test_the_page_and_the_command_give_the_same_tables(page, tmp_path):
    plots.save(saved_report(tmp_path / "other", TABLE), tmp_path / "out")
    for kind, suffix in (("CSV", "csv"), ("LaTeX", "tex")):
        written = (tmp_path / "out" / f"scores.{suffix}").read_text("utf-8")
        assert downloaded(page, "#scores", f"Save {kind}").read_text("utf-8") == written
        page.get_by_role("button", name=f"Copy {kind}").click()
        assert page.evaluate("navigator.clipboard.readText()") == written
    assert r"\$\textbackslash{}input\{x\}\$ 5\% \& \_\#" in written and "& 0.12 (" in written
    assert "\"'=1+1" in (tmp_path / "out" / "scores.csv").read_text("utf-8")


def test_the_page_and_matplotlib_place_the_same_points(page):
    page.locator("#scores tbody tr").nth(4).click()
    drawn = page.locator("#cloud circle").evaluate_all("all => all.map(c => +c.getAttribute('cx'))")
    plotted = plots.draw([chosen(CLOUD, 4)]).axes[0].lines[0].get_xdata()
    assert np.array_equal(plotted, MATRIX[4]) and np.corrcoef(drawn, plotted)[0, 1] > 0.9999


def test_the_address_keeps_the_view_and_back_undoes_one_gesture(page):
    names, verdicts = (page.locator(f"#scores td:nth-child({n})") for n in (1, 2))
    page.get_by_role("button", name="verdict").press("Enter")
    assert list(dict.fromkeys(verdicts.all_inner_texts())) == ["strong", "good"]
    assert page.evaluate("document.activeElement.textContent") == "verdict"
    page.get_by_role("searchbox").press_sequentially("17 cafe")
    page.locator("#scores tbody tr").press("Enter")
    assert page.evaluate("document.activeElement.tagName") == "TR"
    assert NAMES[17] in unquote_plus(page.url)
    page.reload()
    assert names.all_inner_texts() == [NAMES[17]] == [page.inner_text("#row-name h2")]
    page.go_back()
    assert page.inner_text("#row-name h2") == ODD and names.count() == 1
    page.go_back()
    assert page.get_by_role("searchbox").input_value() == "" and names.count() == 12
    assert page.get_attribute("[aria-sort]", "aria-sort") == "descending"


def test_long_names_stay_inside_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#dots circle").count() == 4 and page.locator("img").count() == 0


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on the PATH")
def test_printing_gives_every_row_column_and_legend(page, tmp_path):
    page.pdf(path=tmp_path / "printed.pdf", format="A5", landscape=True)
    command = ["pdftotext", "-raw", tmp_path / "printed.pdf", "-"]
    text = " ".join(subprocess.check_output(command, encoding="utf-8").split())
    assert text.count("1,234,577") >= 30 and all(name in text for name in NAMES[3:])
    assert text.count("verdict") > 1  # the head stands on each sheet
    assert "the legend's words" in text and "Save" not in text
    assert page.locator("#scores tbody tr").count() == 12
