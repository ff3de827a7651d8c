import io
import json
import re

import polars as pl
import pytest

import aspecta

HOSTILE = '</script><img src=x onerror="document.title=1">$\\frac$ [bold]\x1b[2J'


@pytest.fixture(scope="module")
def odd_space(world):
    odd = pl.DataFrame({"id": ["female", "person", "p0001"], "label": HOSTILE})
    graph = aspecta.read_graph(
        world.triples,
        types=world.types,
        labels=pl.concat([odd, world.labels]).unique("id", keep="first"),
    )
    return aspecta.fit(graph, world.vectors, "person", probe="linear")


def test_the_report_opens_with_findings_and_is_offline(saved):
    page = (saved / "report.html").read_text()
    assert "The vectors store 5 of 7 aspects well" in page and "2 are no better than chance" in page
    assert set(re.findall(r"https?://[^\s\"']+", page)) == {"http://www.w3.org/2000/svg"}
    data = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])
    assert all(name.startswith("Person ") for name in data["spaces"][0]["entities"])


def test_labels_stay_text_in_pages_notebooks_and_terminals(odd_space, tmp_path, cli):
    odd_space.save(tmp_path / "odd")
    pages = [
        (tmp_path / "odd" / "report.html").read_text(),
        odd_space._repr_html_(),
        odd_space.explain("p0001")._repr_html_(),
    ]
    assert all("<img" not in page and "&lt;img" in page for page in pages)
    for command in ("similar", "explain"):
        out = cli(command, tmp_path / "odd", "p0001").out
        assert "[bold]" in out and "\x1b[2J" not in out


def test_the_report_works_in_a_browser(odd_space, tmp_path, context):
    odd_space.save(tmp_path / "odd")
    errors, page = [], context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "odd" / "report.html").as_uri())
    page.locator("#axes").get_by_role("button", name="κ", exact=True).click()
    assert page.locator("#axes tbody tr").last.inner_text().startswith("luck")
    page.locator("#axes tbody tr").last.click()
    assert "no better than chance" in page.locator("#axis-name").inner_text()
    assert page.locator("#aspect circle").count() == page.locator("#original circle").count() == 600
    assert not errors and page.locator("img").count() == 0


@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_draw_the_spaces_numbers(odd_space, world):
    plots = aspecta.plots
    figures = [
        plots.axes(odd_space),
        plots.distribution(odd_space, "luck = good"),
        plots.projection(odd_space, "female", "pilot"),
        plots.projection(odd_space, "female"),
        plots.simtop(odd_space),
        plots.profile(aspecta.profile(world.graph()), "job"),
    ]
    for figure in figures:
        figure.savefig(io.BytesIO(), dpi=30)
    assert list(figures[0].axes[0].lines[0].get_xdata()) == sorted(odd_space.axes["kappa"])
    assert "no better than chance" in figures[1].axes[0].get_title()
    assert sum(len(group.get_offsets()) for group in figures[2].axes[1].collections) == 600
