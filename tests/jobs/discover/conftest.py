"""A small world with planted aspects, and a stand-in for a language model on loopback."""

import json
import threading
import zlib
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import aspecta

PEOPLE, TOWNS, COUNTRIES = 600, 120, 6
CONTINENTS = ["North", "South", 'East "</script>']


@dataclass
class World:
    folder: Path
    graph: aspecta.Graph
    vectors: aspecta.Vectors
    noise: aspecta.Vectors
    continent: np.ndarray
    sport: np.ndarray


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """The vectors hold country, sport, gender and the kind of employer, but not the star sign."""
    rng = np.random.default_rng(0)
    people = [f"p{number:03}" for number in range(PEOPLE)]
    town, sport, gender, sign, firm = (rng.integers(n, size=PEOPLE) for n in (TOWNS, 4, 2, 4, 100))
    country = town % COUNTRIES
    triples = [(f"town{t}", "locatedIn", f"country{t % COUNTRIES}") for t in range(TOWNS)]
    triples += [(f"country{c}", "locatedIn", CONTINENTS[c // 2]) for c in range(COUNTRIES)]
    for relation, prefix, values in [
        ("bornIn", "town", town),
        ("plays", "sport", sport),
        ("trainsIn", "sport", sport[:500]),
        ("hasGender", "gender", gender),
        ("starSign", "sign", sign),
        ("worksAt", "firm", firm),
    ]:
        triples += [(p, relation, f"{prefix}{v}") for p, v in zip(people, values, strict=False)]
    types = [(p, "person") for p in people] + [(name, "continent") for name in CONTINENTS]
    types += [(f"town{t}", "town") for t in range(TOWNS)]
    types += [(f"country{c}", "country") for c in range(COUNTRIES)]
    types += [(f"firm{f}", ["bank", "school", "farm"][f % 3]) for f in range(100)]
    subclass = [(kind, "place") for kind in ("town", "country", "continent")]

    folder = tmp_path_factory.mktemp("world")
    (folder / "graph").mkdir()
    for name, rows in (("train", triples), ("types", types), ("subclass", subclass)):
        (folder / "graph" / f"{name}.tsv").write_text("".join("\t".join(r) + "\n" for r in rows))
    matrix = 0.3 * rng.standard_normal((PEOPLE, 32))
    for values, strength in ((country, 1), (sport, 2), (gender, 1), (firm % 3, 0.7)):
        matrix += strength * rng.standard_normal((values.max() + 1, 32))[values]
    noise = rng.standard_normal(matrix.shape)
    for name, rows in (("vectors", matrix), ("noise", noise)):
        (folder / name).mkdir()
        np.save(folder / name / "vectors.npy", rows.astype(np.float32))
        (folder / name / "ids.txt").write_text("\n".join(people) + "\n")
    both = (aspecta.read_vectors(folder / name) for name in ("vectors", "noise"))
    return World(folder, aspecta.read_graph(folder / "graph"), *both, country // 2, sport)


@pytest.fixture(scope="session")
def retriever():
    """Bags of hashed words, in which "birthplace" means "born"."""

    def embed(texts):
        rows = np.zeros((len(texts), 4096))
        for row, text in zip(rows, texts, strict=True):
            for word in text.replace("birthplace", "born").split():
                row[zlib.crc32(word.encode()) % len(row)] += 1
        return rows

    return embed


class Model(ThreadingHTTPServer):
    """Answers each request by `answer(body)`: a reply's JSON, or (status, headers, body)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.headers = [], []
        self.answer = None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def script(self, *answers):
        remaining = iter(answers)
        self.answer = lambda body: next(remaining)

    @staticmethod
    def completion(content, finish="stop", **message):
        message = {"role": "assistant", "content": content, **message}
        return 200, {}, {"choices": [{"index": 0, "finish_reason": finish, "message": message}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(self.headers)
        answer = self.server.answer(body)
        if answer is None:
            return
        status, headers, document = (
            answer if isinstance(answer, tuple) else Model.completion(json.dumps(answer))
        )
        data = (document if isinstance(document, str) else json.dumps(document)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def model(tmp_path, monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setenv("ASPECTA_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ASPECTA_LLM_KEY", raising=False)
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
