"""Every download here is from a server on loopback."""

import io
import json
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import aspecta
from aspecta import InputError
from aspecta.data.datasets import DATASETS, fetch

SPLITS = {"train": "a\tr\tb\r\nb\tr\tç\r\n", "valid": "a\tr\tç\n", "test": "ç\tr\ta"}


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def tarred(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return stream.getvalue()


def published_files():
    """Small files in the layouts of the real ones."""
    texts = {
        **{f"{split}.txt": text for split, text in SPLITS.items()},
        "freebaseTypes.tsv": "a\tperson\nstranger\tperson\n",
        "entity2types.json": json.dumps({"a": ["person"], "stranger": ["robot"]}),
        "entities.json": json.dumps({"a": {"label": "Ada\tL."}, "b": {"label": ""}}),
        "relations.json": json.dumps({"r": {"label": "knows"}}),
        "types.json": json.dumps({"person": {"label": "human"}, "robot": {"label": "robot"}}),
    }
    return {name: text.encode() for name, text in texts.items()} | {
        "FB15K-237.2.zip": zipped({f"Release/{name}.txt": text for name, text in SPLITS.items()}),
        "YAGO3-10.tar.gz": tarred({f"{name}.txt": text for name, text in SPLITS.items()}),
        "SimpleTypeFactsWordnetLevel.zip": zipped(
            {"SimpleTypeFactsWordnetLevel.tsv": "<a>\trdf:type\t<person>\n"}
        ),
    }


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    site = SimpleNamespace(files=published_files(), requests=[], cut_short=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            body = site.files.get(self.path[1:], b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:5] if site.cut_short else body)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)

    def local(sources):
        address = f"http://127.0.0.1:{server.server_port}"
        return tuple(replace(source, url=f"{address}/{source.file_name}") for source in sources)

    for name, data in list(DATASETS.items()):
        small = replace(
            data, counts=(2, 1, 1), splits=local(data.splits), extras=local(data.extras)
        )
        monkeypatch.setitem(DATASETS, name, small)
    monkeypatch.setenv("ASPECTA_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield site
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", DATASETS)
def test_a_data_set_is_downloaded_once_with_its_terms_and_types(name, site, caplog):
    graph = aspecta.read_graph(name)
    assert DATASETS[name].terms in caplog.text
    assert (graph.entities, graph.classes) == (["a", "b", "ç"], ["person"])
    assert sorted(graph.split) == [0, 0, 1, 2]
    assert len(site.requests) == len(set(site.requests))
    site.requests.clear()
    fetch(name.upper())
    assert not site.requests


def test_codex_comes_with_labels():
    labels = (fetch("codex-s") / "labels.tsv").read_text("utf-8")
    assert labels == "a\tAda L.\nr\tknows\nperson\thuman\n"


def test_a_failed_download_says_where_to_put_the_file(site, tmp_path):
    archive, place = site.files.pop("FB15K-237.2.zip"), tmp_path / "downloads" / "fb15k-237"
    with pytest.raises(InputError, match=r"FB15K-237\.2\.zip") as error:
        fetch("fb15k-237")
    assert str(place) in str(error.value)
    (place / "FB15K-237.2.zip").write_bytes(archive)
    assert (fetch("fb15k-237") / "test.tsv").read_text("utf-8") == "ç\tr\ta\n"


def test_a_broken_transfer_is_not_kept(site):
    site.cut_short = True
    with pytest.raises(InputError, match="download failed"):
        fetch("codex-s")
    site.cut_short = False
    assert (fetch("codex-s") / "train.tsv").read_text("utf-8") == "a\tr\tb\nb\tr\tç\n"


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("codex-s", "train.txt", b"a\tr\tb\n", "1 triples in 1 lines, not 2"),
        ("codex-s", "test.txt", b"<html>Log in</html>", "0 triples"),
        ("fb15k-237", "FB15K-237.2.zip", b"<html>", "damaged"),
        ("yago3-10", "YAGO3-10.tar.gz", tarred({"other.txt": ""}), "no train.txt"),
    ],
    ids=["short", "a web page", "no archive", "another archive"],
)
def test_wrong_content_is_refused(site, tmp_path, name, file, content, message):
    site.files[file] = content
    with pytest.raises(InputError, match=message):
        fetch(name)
    assert not (tmp_path / name).exists()


def test_missing_types_cost_only_a_warning(site, caplog):
    del site.files["freebaseTypes.tsv"]
    assert not (fetch("fb15k-237") / "types.tsv").exists()
    assert "will lack some types" in caplog.text


def test_an_unknown_name_lists_the_known():
    with pytest.raises(InputError, match="codex-m"):
        fetch("codex-xl")
