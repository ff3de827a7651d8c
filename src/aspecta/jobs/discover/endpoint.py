"""Where a language model is. There is no default, so nothing is sent unless the user says where."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from aspecta.base.settings import Settings

KEY_VARIABLE = "ASPECTA_LLM_KEY"
"""Our own name, so that a key meant for one service is never sent to another unasked."""


class Endpoint(Settings):
    url: str
    model: str
    timeout: float = Field(default=120, gt=0)
    """Seconds to wait for one reply."""
    retries: int = Field(default=3, ge=0, le=20)
    cache: Path | None = None
    """The folder for replies; by default `replies` in aspecta's cache."""

    @model_validator(mode="before")
    @classmethod
    def _named(cls, values: Any) -> Any:
        if not (values.get("url") and values.get("model")):
            raise ValueError(
                "no language model is named, and there is no default. Give --url (for Ollama, "
                "http://localhost:11434/v1) and --model"
            )
        return values

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write it like http://localhost:11434/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError(f"it is saved with results, so put any key in {KEY_VARIABLE} instead")
        return url.rstrip("/").removesuffix("/chat/completions")
