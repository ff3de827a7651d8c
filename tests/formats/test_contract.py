"""What holds for every row of the tables of formats."""

import gzip
import pkgutil
from importlib import import_module

import numpy as np
import pytest

from aspecta import InputError, Vectors, export, read_graph, read_vectors
from aspecta.formats import graphs, vectors
from aspecta.formats.graphs import GRAPH_FORMATS
from aspecta.formats.vectors import VECTOR_FORMATS
from aspecta.formats.writers import WRITERS

PATTERNS = [pattern for module in VECTOR_FORMATS for pattern in module.FILES]


@pytest.mark.parametrize(("package", "table"), [(vectors, VECTOR_FORMATS), (graphs, GRAPH_FORMATS)])
def test_the_table_lists_every_reader(package, table):
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    modules = [import_module(f"{package.__name__}.{name}") for name in names]
    assert {module for module in modules if hasattr(module, "claims")} == set(table)
    assert all(callable(module.read) for module in table)


@pytest.mark.parametrize("module", GRAPH_FORMATS)
def test_a_graph_reader_leaves_foreign_objects_alone(module):
    assert not module.claims(object())
    with pytest.raises(InputError, match="cannot be read as a graph"):
        read_graph(object())


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("content", [b"", b"not what it is called\n", b"\x80\x04\0\xff" * 9])
def test_a_folder_whose_main_file_is_something_else_is_refused(write, pattern, content):
    folder = write(f"run/{pattern.replace('*', 'x')}", content).parent
    with pytest.raises(InputError, match="run"):
        read_vectors(folder)


@pytest.mark.parametrize("end", WRITERS)
def test_a_large_export_can_be_read_compressed(write, tmp_path, resize, end):
    matrix = np.random.default_rng(0).standard_normal((50, 4)).astype(np.float32)
    for path in export(Vectors([f"e{i}" for i in range(50)], matrix), tmp_path / f"v{end}"):
        write(f"packed/{path.name}.gz", gzip.compress(path.read_bytes()))
    resize(bytes_in_memory=100, block_bytes=100)
    assert (read_vectors(tmp_path / f"packed/v{end}.gz").matrix == matrix).all()
