import re
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]


def test_the_docs_list_the_layers_that_are_enforced():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    enforced = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    table = (ROOT / "docs/architecture.md").read_text("utf-8").partition("\n## ")[0]
    listed = re.findall(r"^\| (`.*?`) \|", table, re.MULTILINE)
    assert [row.replace("`", "").replace(",", " |") for row in listed] == enforced[::-1]


def test_no_module_is_in_a_ring_with_its_own_package():
    graph = grimp.build_graph("aspecta", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
