"""The methods of discovery, and everything that shapes a run of each."""

from typing import Any

from pydantic import Field

from aspecta.base.errors import InputError, refuse_unused, require_extra
from aspecta.jobs.discover.endpoint import Endpoint
from aspecta.jobs.settings import ProbeSettings

RETRIEVER = "sentence-transformers/all-MiniLM-L6-v2"


class DiscoverySettings(ProbeSettings):
    min_kappa: float = Field(default=0.6, ge=0, le=1)
    """What a probe must reach, on members it was not fitted on, for its aspect to be kept."""
    budget: int | None = Field(default=None, ge=1)
    max_members: int = Field(default=100_000, ge=100)
    """A larger class is studied on a random sample of this size."""


class SparseSettings(DiscoverySettings):
    features: int = Field(default=512, ge=2, le=65_536)
    active: int = Field(default=8, ge=1)
    """The k of top-k: how many features describe one entity."""
    steps: int = Field(default=2000, ge=1)
    min_match: float = Field(default=0.4, gt=0, le=1)
    """The κ between a feature and an aspect that earns the feature that name."""


class LanguageSettings(DiscoverySettings, Endpoint):
    runs: int = Field(default=3, ge=1, le=100)
    dimensions: int = Field(default=20, ge=1, le=100)
    retriever: Any = RETRIEVER
    """A sentence-transformers model's name or folder, or a function from texts to a matrix."""


# A method's function takes a Study and its settings, and returns a Proposal.
METHODS: dict[str, tuple[str, type[DiscoverySettings]]] = {
    "paths": ("aspecta.jobs.discover.search:propose", DiscoverySettings),
    "sparse": ("aspecta.jobs.discover.features:propose", SparseSettings),
    "llm": ("aspecta.jobs.discover.language.dimensions:propose", LanguageSettings),
}


def settings_for(method: str, values: dict[str, Any]) -> DiscoverySettings:
    """Check a method's settings and its extras, before any slow work."""
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Choose one of {', '.join(METHODS)}.")
    for other, (_, kind) in METHODS.items():
        if stray := values.keys() & kind.model_fields - METHODS[method][1].model_fields.keys():
            raise InputError(f"{min(stray)!r} is a setting of the method {other}, not of {method}.")
    refuse_unused("on discovery, which studies one class", min_members=values.get("min_members"))
    settings = METHODS[method][1].checked(values)
    if isinstance(settings, SparseSettings):
        require_extra("torch", "train", "The method sparse")
        if settings.active >= settings.features:
            raise InputError(f"--active must be less than --features ({settings.features}).")
    if isinstance(settings, LanguageSettings):
        require_extra("openai", "llm", "The method llm")
        if not callable(settings.retriever):
            require_extra("sentence_transformers", "llm", "The method llm")
    return settings
