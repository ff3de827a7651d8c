import json
import socket
import threading

import pytest

import aspecta

NAMES = {"dimensions": ["Gender", "birthplace", "aura"]}
KEY = "sk-not-a-real-key"


def failure(status, message="no", **more):
    return status, {"retry-after-ms": "1"}, {"error": {"message": message, **more}}


@pytest.fixture
def discover(world, model, retriever):
    def run(vectors=world.vectors, **settings):
        usual = {"url": model.url, "model": "m", "retriever": retriever, "runs": 1}
        return aspecta.discover(
            world.graph, vectors, "person", method="llm", probe="linear", **(usual | settings)
        )

    return run


def test_proposals_are_grounded_checked_and_compared(discover, model, world, tmp_path):
    hostile = '<script>"]]\n[[aspect]]\x1b[2J'
    model.script(NAMES, {"dimensions": ["gender", "star sign", "born in country", hostile]})
    found = discover(runs=2)
    assert found.proposals["dimension", "kind", "grounded_in"].rows() == [
        ("gender", "relation", "hasGender"),
        ("birthplace", "relation", "bornIn"),
        ("aura", None, None),
        ("star sign", "relation", "starSign"),
        ("born in country", "path", "bornIn → country"),
        ("script aspect 2j", None, None),
    ]
    assert found.model["share_grounded"] == pytest.approx(4 / 6)
    assert found.model["agreement"] == pytest.approx(1 / 6)
    assert found.model["agreement_grounded"] == pytest.approx(1 / 4)
    assert set(found.axes["relation"]) == {"hasGender", "bornIn → locatedIn+"}
    assert set(found.dropped.filter(relation="starSign")["fate"]) == {"weak"}
    found.save(tmp_path / "out")
    space = aspecta.fit(world.graph, world.vectors, aspects=tmp_path / "out" / "aspects.toml")
    assert space.axes["name"].equals(found.axes["name"])

    first, second = model.requests
    assert first["seed"] != second["seed"]
    schema = first["response_format"]["json_schema"]["schema"]
    assert (schema["additionalProperties"], schema["required"]) == (False, ["dimensions"])
    facts = json.loads(first["messages"][-1]["content"])["facts"]
    assert all(any(word in fact for fact in facts) for word in ("born in", "plays", "works at"))


def test_the_report_says_what_is_the_models_word(discover, model, tmp_path, opened):
    model.script(NAMES)
    found = discover()
    found.save(tmp_path / "out")
    page = opened(tmp_path / "out")
    assert page.get_by_role("heading", name="model-labelled").count() == 1
    assert page.locator("#proposals tbody tr").count() == 3
    assert "rejected" in page.locator("#proposals tr", has_text="aura").inner_text()
    assert page.locator("#variance circle").count() == len(found.axes)


def test_noise_keeps_nothing_whatever_the_model_says(discover, model, world):
    model.script(NAMES)
    found = discover(world.noise)
    assert len(found.dropped) > 5
    assert found.aspect_file is None


def test_a_failed_run_loses_no_reply_and_stores_no_key(discover, model, tmp_path, monkeypatch):
    monkeypatch.setenv("ASPECTA_LLM_KEY", KEY)
    model.script(NAMES, failure(401, f"Incorrect key {KEY}"), NAMES)
    with pytest.raises(aspecta.InputError, match=r"401.*ASPECTA_LLM_KEY.*cached") as raised:
        discover(runs=2)
    assert KEY not in str(raised.value)
    found = discover(runs=2)
    assert (len(model.requests), found.model["cached"]) == (3, 1)
    assert model.headers[0]["Authorization"] == f"Bearer {KEY}"
    found.save(tmp_path / "out")
    assert len(list((tmp_path / "cache" / "replies").iterdir())) == 2
    assert not any(KEY.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


@pytest.mark.parametrize("own", ["", "sk-our-own-key"])
def test_another_services_key_and_account_are_not_sent(discover, model, monkeypatch, own):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    headers = ("Authorization", "api-key", "Cookie", "User-Agent", "Host", "Accept")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{name}: {KEY}" for name in headers))
    monkeypatch.setenv("ASPECTA_LLM_KEY", own)
    model.script(failure(503), NAMES)
    discover()
    assert len(model.headers) == 2
    for sent in model.headers:
        assert KEY not in str(sent)
        assert sent["Authorization"] == f"Bearer {own or 'none'}"


def test_rate_limits_and_server_errors_are_waited_out(discover, model):
    model.script(failure(429), failure(503), NAMES)
    assert discover().model["replies"] == 1
    model.answer = lambda body: failure(429)
    with pytest.raises(aspecta.InputError, match="rate limit"):
        discover(seed=1, retries=1)
    assert len(model.requests) == 5


def test_refused_parameters_are_replaced(discover, model):
    model.script(failure(400, param="max_tokens"), failure(400, "temperature is fixed"), NAMES)
    discover()
    assert {"max_tokens", "temperature"}.isdisjoint(model.requests[-1])
    assert "max_completion_tokens" in model.requests[-1]


def test_unusable_replies_are_counted_and_asked_again(discover, model):
    reply = model.completion
    unusable = [
        reply(None),
        reply('{"dimensions": ["gen'),
        reply(None, refusal="No."),
        reply('{"dimensions": 3}'),
        (200, {}, {"choices": []}),
        (200, {}, "<html>"),
    ]
    model.script(*unusable, reply(f"Sure!\n```json\n{json.dumps(NAMES)}\n```"))
    figures = discover(runs=4).model
    assert figures["unusable"] == {"empty": 1, "refused": 1, "malformed": 4}
    assert (figures["runs"], figures["agreement"]) == (1, None)
    model.answer = lambda body: reply("")
    with pytest.raises(aspecta.InputError, match="no usable reply"):
        discover(seed=1)


def test_a_silent_or_absent_server_is_named(discover, model):
    over = threading.Event()
    model.answer = lambda body: over.wait() and None
    try:
        with pytest.raises(aspecta.InputError, match="--timeout"):
            discover(timeout=0.05, retries=0)
    finally:
        over.set()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(aspecta.InputError, match="cannot be reached"):
            discover(url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1", retries=0)


def test_the_judge_is_scored_against_the_graph(world, model, cli, tmp_path):
    space = aspecta.fit(world.graph, world.vectors, "person", probe="linear")
    space.save(tmp_path / "space")

    def same_sport(question):
        facts = json.loads(question["content"])
        sports = {f.split()[-1] for f in facts["first"] + facts["second"] if " plays " in f}
        return {"alike": len(sports) == 1}

    model.answer = lambda body: same_sport(body["messages"][-1])
    options = ["--url", model.url, "--model", "reader", "--on", "plays", "--members", 8]
    judged = cli("judge", tmp_path / "space", *options, "--json").json
    aspect, _, random, everything = judged["summary"]
    assert (everything["pairs"], everything["kappa"]) == (24, 1)
    assert aspect["alike_model_labelled"] == 1 > random["alike_model_labelled"]
    _, alike, yes, unlike, no, _ = model.requests[0]["messages"]
    assert same_sport(alike) == json.loads(yes["content"]) == {"alike": True}
    assert same_sport(unlike) == json.loads(no["content"]) == {"alike": False}

    model.answer = lambda body: {"alike": True}
    flatterer = aspecta.judge(space, on="plays", url=model.url, model="flatterer", members=8)
    assert flatterer.summary["kappa"][-1] == 0
    assert "model-labelled" in repr(flatterer)
    assert cli("judge", tmp_path / "space").status == 2
