"""Graphs in folders of Parquet parts, written by the libraries that people write them with."""

from dataclasses import replace

import polars as pl
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from aspecta import InputError, read_graph
from aspecta.formats import parquet, read_columns

RELATIONS = ["007", "a/b c", "http://x.org/p?q=1%", "née"]
ROWS = [(f"e{i}", RELATIONS[i % 4], f"e{i * 7 % 31}") for i in range(48)]
TRIPLES = pl.DataFrame(ROWS, ["head", "relation", "tail"], orient="row")


def facts(graph):
    return set(graph.as_text(graph.triples).rows())


def save(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.write_parquet(path)


def like_spark(frame, folder):
    for number, part in enumerate([frame[:5], frame[:0], frame[5:]]):
        name = f"part-{number:05}-3f2a{number}c1e-abcd-4e6f-9a7b-c000.snappy.parquet"
        save(part, folder / name)
        (folder / f".{name}.crc").write_bytes(b"crc")
    (folder / "_SUCCESS").touch()


def by_dask(frame, folder):
    import dask.dataframe as dd

    parts = dd.from_pandas(frame.to_pandas(), npartitions=12)
    parts.to_parquet(folder, write_metadata_file=True, compute_kwargs={"scheduler": "sync"})


def by_pyarrow(frame, folder):
    keys = {"partitioning": frame.columns[1:2], "partitioning_flavor": "hive"}
    ds.write_dataset(frame.to_arrow(), folder, format="parquet", **keys)


def by_pandas(frame, folder):
    pq.write_to_dataset(frame.to_arrow(), folder, partition_cols=frame.columns[1:2])


def by_polars(frame, folder):
    frame.write_parquet(folder, partition_by=frame.columns[1])


def in_small_blocks(path):
    return replace(parquet.open_parquet(path), block_rows=20)


WRITERS = [like_spark, by_dask, by_pyarrow, by_pandas, by_polars]


@pytest.mark.parametrize("writer", WRITERS)
def test_parts_stand_for_the_graph_and_for_each_of_its_tables(writer, tmp_path):
    writer(TRIPLES, tmp_path / "alone")
    assert facts(read_graph(tmp_path / "alone")) == set(ROWS)
    assert facts(read_graph(in_small_blocks(tmp_path / "alone"))) == set(ROWS)

    writer(TRIPLES[:40], tmp_path / "g/train.parquet")
    writer(TRIPLES[40:], tmp_path / "g/test")
    writer(TRIPLES.select(entity="head", type="relation"), tmp_path / "g/types")
    graph = read_graph(tmp_path / "g")
    assert set(graph.as_text(graph.triples[graph.split == 2]).rows()) == set(ROWS[40:])
    assert facts(graph) == set(ROWS) and list(graph.classes) == RELATIONS
    assert (read_graph(TRIPLES, types=tmp_path / "g/types").types == graph.types).all()


def test_a_folder_can_give_the_split_and_side_tables_can_lie_beside_parts(tmp_path, write):
    save(TRIPLES[:40], tmp_path / "split=train/data_0.parquet")
    save(TRIPLES[40:, ::-1], tmp_path / "split=test/data_0.parquet")
    save(pl.DataFrame({"id": ["e1"], "label": ["One"]}), tmp_path / "labels.parquet")
    write("types.tsv", "e1\tthing\n")
    graph = read_graph(tmp_path)
    assert facts(graph) == set(ROWS) and (graph.split == 2).sum() == 8
    assert list(graph.classes) == ["thing"] and graph.labels.rows() == [("e1", "One")]


def test_files_with_names_of_their_own_are_not_parts(tmp_path):
    save(TRIPLES[:40], tmp_path / "a/train.parquet")
    save(TRIPLES[40:], tmp_path / "a/test.parquet")
    assert (read_graph(tmp_path / "a").split == 2).sum() == 8
    save(TRIPLES[:40], tmp_path / "b/train-00000-of-00001.parquet")
    save(TRIPLES[40:], tmp_path / "b/test-00000-of-00001.parquet")
    with pytest.raises(InputError, match="Name the file"):
        read_graph(tmp_path / "b")


def test_parts_come_in_the_order_of_their_numbers(tmp_path):
    by_dask(TRIPLES, tmp_path)
    assert read_columns(tmp_path, ["head"])["head"].equals(TRIPLES["head"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("part-1.parquet", TRIPLES.drop("tail"), r"part-1.parquet and .* only one has 'tail'"),
        ("part-1.parquet", TRIPLES.shift(-1), r"part-1.parquet, row 48: the head is empty"),
        ("part-1.parquet", b"", r"part-1.parquet is not whole Parquet"),
        ("_delta_log/0.json", b"{}", "Delta table"),
        ("_temporary/0/x", b"", "has not finished"),
        ("more/part-0.parquet", TRIPLES, "more lies among the parts"),
    ],
)
def test_a_bad_part_is_named(name, content, message, tmp_path, write):
    save(TRIPLES, tmp_path / "train/part-0.parquet")
    if isinstance(content, bytes):
        write(f"train/{name}", content)
    else:
        save(content, tmp_path / "train" / name)
    with pytest.raises(InputError, match=message):
        read_graph(tmp_path)
    with pytest.raises(InputError, match=message):
        read_graph(in_small_blocks(tmp_path / "train"))
