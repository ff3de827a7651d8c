import io
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import aspecta
from aspecta.space import charts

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
    shared = json.loads(re.search(r'id="exhibits">(.*?)</script>', page, re.S)[1])["shared"]
    members = max((each for each in shared if isinstance(each, list)), key=len)
    assert all(name.startswith("Person ") for name in members)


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


def test_the_report_works_in_a_browser(odd_space, tmp_path, opened):
    odd_space.save(tmp_path / "odd")
    page = opened(tmp_path / "odd")
    assert page.locator("#axes tbody tr").last.inner_text().startswith("luck")
    page.locator("#axes tbody tr").last.click()
    assert "no better than chance" in page.locator("#axis-name").inner_text()
    assert page.locator("#aspect circle").count() == page.locator("#original circle").count() == 600
    assert page.locator("img").count() == 0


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


def test_a_sampled_plot_keeps_a_rare_axiss_positives(space):
    labels = np.zeros_like(space.labels)
    labels[:5, 0] = labels[5:, 1] = 1
    rows = charts.samples(replace(space, labels=labels), slice(0, 2), 60)
    assert all({0, 1, 2, 3, 4} < set(own) and len(set(own)) == 60 for own in rows.tolist())


def test_figures_writes_every_chart_and_table_of_a_fit(odd_space, tmp_path, cli):
    odd_space.save(tmp_path / "odd")
    out = tmp_path / "out"
    files = list(map(Path, cli("figures", tmp_path / "odd", "--out", out, "--json").json["files"]))
    assert all(file.parent == out and re.fullmatch(r"[\w.-]+", file.name) for file in files)
    svg, pdf, csv, tex = (
        {f.stem for f in files if f.suffix == f".{end}"} for end in ("svg", "pdf", "csv", "tex")
    )
    assert svg == pdf > {"stored", "neighbours"} and csv == tex > {"axes", "by-relation"}
    assert pl.read_csv(out / "axes.csv")["κ"].equals(odd_space.axes["kappa"], check_names=False)
    assert "&lt;img" in (out / "stored.svg").read_text("utf-8")
    assert "\\frac" not in (out / "axes.tex").read_text("utf-8")


def test_figures_says_what_it_cannot_read(tmp_path, cli):
    arguments = "figures", tmp_path / "in", "--out", tmp_path / "out"
    assert "holds no report.html" in cli(*arguments).err
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "report.html").write_text("<p>An older report</p>")
    assert "Run its command again" in cli(*arguments).err and not (tmp_path / "out").exists()


def test_a_space_of_the_first_format_has_charts():
    assert "stored" in aspecta.plots.charts(Path(__file__).parent / "format-1")
