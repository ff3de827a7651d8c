"""Learn what knowledge-graph embeddings store and infer, and give their dimensions names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aspecta.base.errors import InputError as InputError
    from aspecta.data.graph import Graph as Graph
    from aspecta.data.vectors import Vectors as Vectors
    from aspecta.demo_data import demo_graph as demo_graph
    from aspecta.formats import read_graph as read_graph
    from aspecta.formats import read_vectors as read_vectors
    from aspecta.jobs.audit.job import audit as audit
    from aspecta.jobs.audit.result import Audit as Audit
    from aspecta.jobs.discover.job import discover as discover
    from aspecta.jobs.discover.language.judging import judge as judge
    from aspecta.jobs.discover.result import Discovery as Discovery
    from aspecta.jobs.erase.job import erase as erase
    from aspecta.jobs.erase.saved import read_eraser as read_eraser
    from aspecta.jobs.export import export as export
    from aspecta.jobs.fit.job import fit as fit
    from aspecta.jobs.fit.job import fit_all as fit_all
    from aspecta.jobs.profile import profile as profile
    from aspecta.jobs.reliance.job import reliance as reliance
    from aspecta.models.model import Model as Model
    from aspecta.models.reading import read_model as read_model
    from aspecta.models.training.job import embed as embed
    from aspecta.probes.estimator import AspectProbe as AspectProbe
    from aspecta.space.loading import load as load
    from aspecta.space.loading import load_all as load_all
    from aspecta.space.space import Space as Space
    from aspecta.space.space import Spaces as Spaces
    from aspecta.views.explorer.serving import explore as explore

# Loaded on first use, so that `aspecta --help` imports no numerical library.
_HOMES = {
    "profile": "jobs.profile",
    "InputError": "base.errors",
    "Graph": "data.graph",
    "Vectors": "data.vectors",
    "demo_graph": "demo_data",
    "read_graph": "formats",
    "read_vectors": "formats",
    "audit": "jobs.audit.job",
    "Audit": "jobs.audit.result",
    "discover": "jobs.discover.job",
    "judge": "jobs.discover.language.judging",
    "Discovery": "jobs.discover.result",
    "erase": "jobs.erase.job",
    "read_eraser": "jobs.erase.saved",
    "export": "jobs.export",
    "fit": "jobs.fit.job",
    "fit_all": "jobs.fit.job",
    "embed": "models.training.job",
    "read_model": "models.reading",
    "Model": "models.model",
    "reliance": "jobs.reliance.job",
    "AspectProbe": "probes.estimator",
    "Space": "space.space",
    "Spaces": "space.space",
    "load": "space.loading",
    "load_all": "space.loading",
    "explore": "views.explorer.serving",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("aspecta.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'aspecta' has no attribute {name!r}")
    return getattr(import_module(f"aspecta.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
