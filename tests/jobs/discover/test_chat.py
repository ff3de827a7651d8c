"""Replies of thinking models and of servers that bend the API, from a mock on loopback."""

import hashlib
import json

import pytest

from aspecta import InputError
from aspecta.jobs.discover.endpoint import Endpoint

chat = pytest.importorskip("aspecta.jobs.discover.language.chat", exc_type=ImportError)

MUSING = 'Perhaps {"alike": true}, but'
ANSWER = '{"alike": false}'


class Verdict(chat.Reply):
    alike: bool


@pytest.fixture
def ask(model, tmp_path):
    with chat.Chat(Endpoint(url=model.url, model="m", cache=tmp_path)) as connection:
        yield lambda text="?": connection.ask("task", [text], Verdict, 0, 0, 30)


@pytest.mark.parametrize(
    ("text", "finish"),
    [(f"<think>{MUSING}", "length"), (MUSING, "length"), (f"<think>{MUSING}", "stop")],
)
def test_unfinished_thinking_is_no_verdict(ask, model, tmp_path, text, finish):
    model.answer = lambda body: model.completion(text, finish)
    assert ask() is None
    assert not list(tmp_path.glob("*.json"))
    assert len(model.requests) == 5


def test_a_thinking_model_gets_the_tokens_that_it_needs_and_keeps_them(ask, model):
    def think(body):
        if body["max_tokens"] < 2000:
            return model.completion("", "length", reasoning=MUSING)
        return model.completion(f"<think>{MUSING}</think>{ANSWER}")

    model.answer = think
    assert [ask(text).alike for text in ("first", "second", "first")] == [False] * 3
    assert [request["max_tokens"] for request in model.requests] == [30, 1054, 4126, 4126]


def test_a_budget_beyond_the_context_does_not_end_the_run(ask, model):
    def small(body):
        if body["max_tokens"] > 2000:
            return 400, {}, {"error": {"message": "max_tokens is too large"}}
        rambles = body["messages"][-1]["content"] == "hard"
        return model.completion(MUSING, "length") if rambles else model.completion(ANSWER)

    model.answer = small
    assert ask("hard") is None
    assert ask("easy").alike is False


def test_a_verdict_cached_by_0_2_0_is_asked_for_again(ask, model, tmp_path):
    model.answer = lambda body: model.completion(ANSWER)
    ask()
    next(tmp_path.glob("*.json")).unlink()
    request = {key: value for key, value in model.requests[0].items() if key != "seed"}
    name = hashlib.sha256(json.dumps([model.url, request, 0]).encode()).hexdigest()
    (tmp_path / f"{name}.json").write_text('{"alike":true}')
    assert ask().alike is False


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "no credit left"}},
        {"error": "no credit left"},
        {"choices": [{"error": {"message": "no credit left"}, "message": {"content": ANSWER}}]},
    ],
)
def test_an_error_in_a_200_reply_is_shown(ask, model, body):
    model.script((200, {}, body))
    with pytest.raises(InputError, match="no credit left"):
        ask()


def test_content_may_be_a_list_of_parts(ask, model):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": MUSING}]}
    texts = [{"type": "text", "text": text} for text in (ANSWER[:5], ANSWER[5:])]
    model.script((200, {}, "[" * 100_000), model.completion([thinking, *texts]))
    assert ask().alike is False
