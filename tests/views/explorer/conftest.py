import json
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import urlencode

import numpy as np
import polars as pl
import pytest

import aspecta

PEOPLE, PLACES = 300, 200
ODD_LABELS = ["<img src=x onerror=alert(1)>", "=1+1", "Zoë Brontë", "Ann", "Ann Lee", "Joanna"]
ODD_LABELS += ["A. J. O'Neil", "!!!", "שרה 2", "Very_" + "long" * 30]


@pytest.fixture(scope="session")
def planted():
    """People whose job and hand the vectors know, and whose luck they do not; and places."""
    rng = np.random.default_rng(0)
    people, places = [f"p{i:03}" for i in range(PEOPLE)], [f"q{i:03}" for i in range(PLACES)]
    job, hand, luck = (rng.integers(n, size=PEOPLE) for n in (3, 2, 2))
    coast = rng.integers(2, size=PLACES)
    matrix = 0.15 * rng.standard_normal((PEOPLE + PLACES, 8))
    matrix[:PEOPLE, :3] += np.eye(3)[job]
    matrix[:PEOPLE, 3] += hand
    matrix[PEOPLE:, 4] += coast
    triples = [("p000", "knows", "p001")]
    for number, person in enumerate(people):
        if number < PEOPLE - 20:
            triples.append((person, "job", ["cook", "pilot", "<b>judge</b>"][job[number]]))
        triples.append((person, "hand", ["left", "right"][hand[number]]))
        triples.append((person, "luck", ["good", "bad"][luck[number]]))
    triples += [(q, "lies", ["inland", "coast"][c]) for q, c in zip(places, coast, strict=True)]
    ids = people + places
    labels = ODD_LABELS + [f"Name {id_}" for id_ in ids[len(ODD_LABELS) :]]
    graph = aspecta.read_graph(
        pl.DataFrame(triples, schema=["head", "relation", "tail"], orient="row"),
        types=pl.DataFrame({"entity": ids, "class": ["person"] * PEOPLE + ["place"] * PLACES}),
        labels=pl.DataFrame({"id": ids, "label": labels}),
    )
    vectors = aspecta.Vectors(ids, matrix)
    return aspecta.fit_all(graph, vectors, ["person", "place"], probe="linear")


@pytest.fixture(scope="session")
def people(planted):
    return planted["person"]


@pytest.fixture(scope="session")
def saved_folder(planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer") / "spaces"
    planted.save(folder)
    return folder


@pytest.fixture(scope="session")
def explorer(saved_folder):
    with aspecta.explore(saved_folder, port=0, browser=False, block=False) as running:
        yield running


@pytest.fixture(scope="session")
def linked():
    """A model, its graph and its space. People speak their land's language; 40 are held out."""
    pytest.importorskip("torch")
    people = [f"p{i}" for i in range(200)]
    rows = [(p, "from", f"land{i % 4}", "train") for i, p in enumerate(people)]
    rows += [
        (p, "speaks", f"tongue{i % 4}", "test" if i < 40 else "train") for i, p in enumerate(people)
    ]
    graph = aspecta.read_graph(
        pl.DataFrame(rows, schema=["head", "relation", "tail", "split"], orient="row"),
        types=pl.DataFrame({"entity": people, "class": "person"}),
        labels=pl.DataFrame({"id": ["p0", "tongue0"], "label": ["Ada", "<b>French</b>"]}),
    )
    model = aspecta.embed(graph, "complex", dim=16, epochs=25, penalty=0.06)
    return model, graph, aspecta.fit(graph, model, "person", probe="linear", controls=False)


@pytest.fixture(scope="session")
def with_model(linked):
    model, _, space = linked
    with aspecta.explore(space, model=model, port=0, browser=False, block=False) as running:
        yield running


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def unpacked(self, dtype):
        end = 4 + int.from_bytes(self.body[:4], "little")
        return json.loads(self.body[4:end]), np.frombuffer(self.body[end:], dtype)


@pytest.fixture
def fetch():
    """One request to an explorer that a test started, whatever proxy the machine has."""

    def request(port, path, *, method="GET", headers=None):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        try:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, dict(response.getheaders()), response.read())
        finally:
            connection.close()

    return request


@pytest.fixture
def ask(explorer, fetch):
    def question(name, space="person", port=explorer.port, **query):
        query = {"fit": fetch(port, "/api/spaces").json["fit"], "space": space} | query
        return fetch(port, f"/api/{name}?{urlencode(query)}")

    return question
