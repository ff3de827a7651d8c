import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from aspecta import InputError
from aspecta.base.errors import require_extra

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "aspecta"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = {
    extra: packages
    for extra, packages in PROJECT["optional-dependencies"].items()
    if extra not in ("all", "dev")
}


def names(requirements):
    return {re.match(r"[\w-]+", each)[0].lower().replace("_", "-") for each in requirements}


def test_the_wheel_holds_every_file_of_the_package():
    wheel = pytest.importorskip("hatchling.builders.wheel")
    packed = {Path(file.path) for file in wheel.WheelBuilder(str(ROOT)).recurse_included_files()}
    files = {path for path in PACKAGE.rglob("*") if path.is_file()}
    assert packed == {path for path in files if "__pycache__" not in path.parts}


def test_what_is_imported_is_declared_and_the_reverse():
    modules = set()
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    # pandas and rdflib serve only those who bring their objects; distributed pins its own dask.
    modules -= {"aspecta", "pandas", "rdflib", "dask", *sys.stdlib_module_names}
    installed = packages_distributions()
    used = names(installed.get(module, [module])[0] for module in modules)
    assert used == names(PROJECT["dependencies"]).union(*map(names, EXTRAS.values()))


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"rdf2vec"}))
def test_a_missing_extra_is_installed_by_the_names_of_its_packages(extra):
    with pytest.raises(InputError) as caught:
        require_extra("no_such_module", extra, "This")
    python, packages = str(caught.value).split(" -m pip install ")
    assert sys.executable in python
    assert re.findall('"(.+?)"', packages) == EXTRAS[extra]


def test_missing_gensim_names_the_script_that_builds_it():
    with pytest.raises(InputError, match=r"scripts/install_gensim\.sh"):
        require_extra("no_such_module", "rdf2vec", "This")
