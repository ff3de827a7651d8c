"""The docs' examples run as they stand, and the reference pages agree with the code."""

import inspect
import re
import runpy
import shlex
import shutil
import webbrowser
from functools import reduce
from pathlib import Path

import polars as pl
import pytest
from planted import make_world

import aspecta
from aspecta.cli import GROUPS, make_app
from aspecta.demo_data import DEMO_ASPECTS

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
NEEDS_A_SERVER = re.compile(r"\w://|distributed|dask")
MAKE_DEMO = ["demo", "--out", "demo"]
INTERNAL = {"Space.parts", "Space.original", "Space.original_blocks"}


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page):
    return re.findall(r"```(python|sh)\n(.*?)```", text_of(page), re.S)


def commands(block):
    """The arguments of each `aspecta` command in a shell block."""
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[1:] for words in lines if words[:1] == ["aspecta"]]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """What `aspecta demo` writes, but by the quicker probe. The command has a test of its own."""
    folder = tmp_path_factory.mktemp("docs") / "demo"
    aspecta.fit(aspecta.demo_graph(), aspects=DEMO_ASPECTS, probe="linear").save(folder)
    return folder


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """An empty folder, and small stand-ins for what the examples take the reader to have."""
    from aspecta.views.explorer.serving import Explorer

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(webbrowser, "open", lambda url: True)
    monkeypatch.setattr(Explorer, "wait", lambda self: None)  # in place of Ctrl-C
    monkeypatch.setattr("aspecta.models.training.link_learner._FEWEST_STEPS", 100)
    world = make_world(size=150)
    world.write(tmp_path)
    (tmp_path / "vectors").rename("transe_run")
    sexes = world.triples.filter(relation="gender").select(entity="head", **{"class": "tail"})
    graph = aspecta.read_graph(world.triples, types=pl.concat([world.types, sexes]))
    return {"aspecta": aspecta, "graph": graph, "vectors": world.vectors, "client": None}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_examples_run(page, reader, cli, request):
    for language, block in blocks(page):
        if language == "python":
            code = compile(block, page, "exec")
            if not NEEDS_A_SERVER.search(block):
                exec(code, reader)
        elif (page == "docs/tutorial.md" or "demo" in block) and not NEEDS_A_SERVER.search(block):
            for arguments in commands(block):
                if "demo" in arguments[1:] and not Path("demo").exists():
                    shutil.copytree(request.getfixturevalue("demo"), "demo")
                if arguments != MAKE_DEMO:
                    run = cli(*arguments)
                    assert run.status == 0 and run.out, (arguments, run.err)


def test_every_command_in_the_docs_parses():
    shell = [block for page in PAGES for language, block in blocks(page) if language == "sh"]
    shell += re.findall(r"`(aspecta .*?)`", text_of("docs/tutorial.md"))
    app, found = make_app(), [each for block in shell for each in commands(block)]
    assert found
    for arguments in found:
        command, *_ = app.parse_args(arguments, exit_on_error=False)
        assert command.__name__ == arguments[0]


def test_the_page_of_commands_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "document_commands.py"))
    assert text_of("docs/commands.md") == script["page"](), "Run scripts/document_commands.py."


def documented():
    """Each name in the first column of the API's tables, with its signature if it has one."""
    cells = re.findall(r"^\| (`.*?`) \|", text_of("docs/api.md"), re.M)
    return dict(re.findall(r"`([\w.]+)(\(.*?\))?`", " ".join(cells)))


def test_the_api_page_misses_no_public_name():
    def functions(name, home):
        own = vars(getattr(aspecta, name)).items()
        return {
            f"{name}.{key}"
            for key, value in own
            if inspect.isfunction(value) and key[0] != "_" and value.__module__.endswith(home)
        }

    public = {*aspecta.__all__, *functions("plots", "plots"), *functions("Space", "space")}
    assert public - INTERNAL - {*documented(), "Space"} == set()


def test_the_api_page_has_the_right_signatures():
    for name, written in documented().items():
        *path, last = name.split(".")
        owner = reduce(getattr, path, aspecta)
        if not written:
            assert hasattr(owner, last) or last in owner.__dataclass_fields__, name
            continue
        parameters = inspect.signature(getattr(owner, last)).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        assert name + written == name + str(inspect.Signature(bare)).replace("'", '"')


def test_each_question_has_a_page_and_a_group_in_the_help():
    questions = re.findall(r"^\| \[(.*\?)\]\((.*?)\) \| `aspecta (\w+)", text_of("README.md"), re.M)
    assert [question for question, _, _ in questions] == [g for g in GROUPS if g.endswith("?")]
    for question, page, command in questions:
        assert text_of(page).startswith(f"# {question}\n") and command in GROUPS[question]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists() and (not anchor or anchor in anchors(path)), (target, anchor)
