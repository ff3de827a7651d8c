"""What holds for every row of the tables of formats."""

import gzip
import pkgutil
from importlib import import_module

import numpy as np
import pytest

from aspecta import InputError, Vectors, export, mapped, read_graph, read_vectors
from aspecta.formats import files, graphs, vectors
from aspecta.formats.graphs.registry import GRAPH_FORMATS
from aspecta.formats.vectors import VECTOR_FORMATS, parquet
from aspecta.formats.writers import WRITERS

PATTERNS = [
    pattern
    for name in VECTOR_FORMATS
    for pattern in import_module(f"{vectors.__name__}.{name}").FILES
]


@pytest.mark.parametrize(("package", "table"), [(vectors, VECTOR_FORMATS), (graphs, GRAPH_FORMATS)])
def test_the_table_lists_every_reader(package, table):
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    modules = {name: import_module(f"{package.__name__}.{name}") for name in names}
    assert {name for name, module in modules.items() if hasattr(module, "claims")} == set(table)
    assert all(callable(modules[name].read) for name in table)


@pytest.mark.parametrize("name", GRAPH_FORMATS)
def test_a_graph_reader_leaves_foreign_objects_alone(name):
    assert not import_module(f"{graphs.__name__}.{name}").claims(object())
    with pytest.raises(InputError, match="cannot be read as a graph"):
        read_graph(object())


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("content", [b"", b"not what it is called\n", b"\x80\x04\0\xff" * 9])
def test_a_folder_whose_main_file_is_something_else_is_refused(write, pattern, content):
    folder = write(f"run/{pattern.replace('*', 'x')}", content).parent
    with pytest.raises(InputError, match="run"):
        read_vectors(folder)


@pytest.mark.parametrize("end", WRITERS)
def test_a_large_export_can_be_read_compressed(write, tmp_path, monkeypatch, end):
    matrix = np.random.default_rng(0).standard_normal((50, 4)).astype(np.float32)
    for path in export(Vectors([f"e{i}" for i in range(50)], matrix), tmp_path / f"v{end}"):
        write(f"packed/{path.name}.gz", gzip.compress(path.read_bytes()))
    monkeypatch.setattr(mapped, "MOST_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(files, "_BLOCK", 100)
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 40)
    assert (read_vectors(tmp_path / f"packed/v{end}.gz").matrix == matrix).all()
