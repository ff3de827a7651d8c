"""Structured replies from a language model behind the OpenAI-compatible chat API.

The `openai` client waits out time-outs, rate limits and server errors. This adds a cache, another
try after an unusable reply, and messages that say what to do.
"""

import hashlib
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, ConfigDict, ValidationError

from aspecta.base.errors import InputError
from aspecta.base.folders import cache_folder
from aspecta.jobs.discover.endpoint import KEY_VARIABLE, Endpoint
from aspecta.results.display import shown

_TRIES = 2
_THINKING = 8000  # models that want `max_completion_tokens` count their hidden reasoning in it
_OPTIONAL = ("max_tokens", "temperature", "seed", "response_format")
_EXTRA_TOKENS = (0, 1024, 4096, 16384)  # the next is allowed after each reply that is cut off
_CACHE_VERSION = 2  # version 1 may hold what a model wrote while it was still thinking
_CUT_OFF = "cut off"
_REMEDIES = {
    401: f"Put the service's key in the environment variable {KEY_VARIABLE}.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check --model, and that --url ends as the service's docs say, usually in /v1.",
    429: "The rate limit or the quota is used up. Wait, or raise --retries.",
}


class Reply(BaseModel):
    """The base of a reply's form. Strict schemas must forbid other keys; parsing forgives them."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class _TooManyTokensError(Exception):
    """The service refused a request that differs from one it took only in its token budget."""


class Chat:
    """A connection, to be used in a `with` block."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.faults: Counter[str] = Counter()
        self.answered = self.cached = 0
        self._refused: set[str] = set()
        self._extra_tokens, *self._larger_budgets = _EXTRA_TOKENS
        self._cache = endpoint.cache or cache_folder() / "replies"
        self._cache.mkdir(parents=True, exist_ok=True)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        local = urlsplit(endpoint.url).hostname in ("localhost", "127.0.0.1", "::1")
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=self._key or "none",  # the client insists on one; local servers ignore it
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,
            # Neither a proxy nor a redirect may carry a local request elsewhere.
            http_client=openai.DefaultHttpxClient(
                trust_env=not local,
                follow_redirects=False,
                event_hooks={"request": [self._set_headers]},
            ),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def ask[Form: Reply](
        self, task: str, turns: list[str], form: type[Form], seed: int, heat: float, tokens: int
    ) -> Form | None:
        """The model's answer to `turns`, which alternate between user and model.

        None if it gave no usable one. `task` is the only text that the model is told to obey.
        """
        roles = ("user", "assistant")
        request: dict[str, Any] = {
            "model": self.endpoint.model,
            "messages": [
                {"role": "system", "content": task},
                *({"role": roles[at % 2], "content": text} for at, text in enumerate(turns)),
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {
                    "name": form.__name__,
                    "schema": form.model_json_schema(),
                    "strict": True,
                },
            },
            "temperature": heat,
            "max_tokens": tokens,
        }
        key = json.dumps([_CACHE_VERSION, self.endpoint.url, request, seed])
        digest = hashlib.sha256(key.encode())
        file = self._cache / f"{digest.hexdigest()}.json"
        if file.is_file() and (reply := _parsed(file.read_text("utf-8", "replace"), form)):
            self.answered, self.cached = self.answered + 1, self.cached + 1
            return reply
        for attempt in range(_TRIES):
            text, fault = self._complete(request | {"seed": (seed * _TRIES + attempt) % 2**31})
            if reply := _parsed(self._without_key(text), form):
                with tempfile.NamedTemporaryFile(dir=self._cache, delete=False) as new:
                    new.write(reply.model_dump_json().encode())
                Path(new.name).replace(file)
                self.answered += 1
                return reply
            self.faults[fault] += 1
        return None

    def tally(self) -> dict[str, Any]:
        return {"replies": self.answered, "cached": self.cached, "unusable": dict(self.faults)}

    def require_answers(self) -> None:
        if not self.answered:
            faults = ", ".join(f"{count} {fault}" for fault, count in self.faults.items())
            raise self._failure(
                f"gave no usable reply ({faults}). Use a model and a server that support "
                "structured output."
            )

    def _set_headers(self, request: Any) -> None:
        """Replace all headers: the client adds other services' keys from the environment."""
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": "aspecta",
                "Accept": "application/json",
                "Authorization": f"Bearer {self._client.api_key}",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
            }
        )

    def _complete(self, request: dict[str, Any]) -> tuple[str, str]:
        """Return the answer's text, and what to call it should that text prove unusable.

        A reply that is cut off is asked for again with more tokens, which later requests keep.
        """
        text, fault = self._read(self._send(request))
        while fault == _CUT_OFF and self._larger_budgets:
            accepted, self._extra_tokens = self._extra_tokens, self._larger_budgets.pop(0)
            try:
                text, fault = self._read(self._send(request, is_trial=True))
            except _TooManyTokensError:
                self._extra_tokens, self._larger_budgets = accepted, []
        return text, fault

    def _read(self, body: str) -> tuple[str, str]:
        try:
            document = json.loads(body)
            error = document.get("error") or document["choices"][0].get("error")
            if not error:
                return _content(document["choices"][0])
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            return "", "malformed"
        raise self._failure(f"reported an error ({self._quoted(error)}). Check the server's log.")

    def _send(self, request: dict[str, Any], is_trial: bool = False) -> str:
        """Return the response's body. An optional parameter that is refused is left out."""
        tokens = request["max_tokens"] + self._extra_tokens
        wanted = request | {"max_tokens": tokens}
        sent = {key: value for key, value in wanted.items() if key not in self._refused}
        if "max_tokens" in self._refused:
            sent["max_completion_tokens"] = tokens + _THINKING
        try:
            return self._client.post("/chat/completions", body=sent, cast_to=str)
        except openai.APITimeoutError:
            raise self._failure(
                f"did not answer within {self.endpoint.timeout:g} s. Raise --timeout."
            ) from None
        except openai.APIConnectionError:
            raise self._failure("cannot be reached. Start the server, or check --url.") from None
        except openai.APIStatusError as error:
            is_refusal = error.status_code in (400, 422)
            if is_refusal and is_trial:
                raise _TooManyTokensError from None
            said = error.param or _message(error.body)
            if is_refusal and (blamed := [key for key in _OPTIONAL if key in sent and key in said]):
                self._refused.add(blamed[0])
                return self._send(request)
            remedy = _REMEDIES.get(error.status_code, "Check --url and the server's log.")
            quoted = self._quoted(error.body)
            raise self._failure(f"answered {error.status_code} ({quoted}). {remedy}") from None

    def _quoted(self, error: object) -> str:
        return repr(shown(self._without_key(_message(error)))[:200])

    def _without_key(self, text: str) -> str:
        """Servers sometimes quote the key. A very short one is a placeholder, and may be a word."""
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def _failure(self, what: str) -> InputError:
        saved = f" The replies so far ({self.answered}) are cached, so a rerun goes on from there."
        where = f"The model {self.endpoint.model} at {self.endpoint.url}"
        return InputError(f"{where} {what}{saved * bool(self.answered)}")


def _message(error: object) -> str:
    return str(error.get("message", error) if isinstance(error, dict) else error or "")


def _content(choice: dict[str, Any]) -> tuple[str, str]:
    """Return a choice's text without its thinking, and the fault if that text proves unusable."""
    message, finish = choice["message"], choice.get("finish_reason")
    text = message.get("content") or ""
    if message.get("refusal") or finish == "content_filter":
        return "", "refused"
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part.get("type") == "text")
    text = text.rpartition("</think>")[2]
    # Some servers put <think> into the prompt, so no reply that was cut off can be trusted.
    if finish == "length" or "<think>" in text:
        return "", _CUT_OFF
    return text, "malformed" if text.strip() else "empty"


def _parsed[Form: Reply](text: str, form: type[Form]) -> Form | None:
    """A model that is not held to the schema tends to put words or a fence around its JSON."""
    try:
        return form.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return None
