"""Everything that shapes a fit, as it is saved with the result."""

from pydantic import Field

from aspecta.jobs.settings import ProbeSettings
from aspecta.stats.neighbours import Distance


class FitSettings(ProbeSettings):
    simtop_k: int = Field(default=10, ge=1, le=1000)
    """Measured beside k = 10."""
    distance: Distance = "euclidean"
    """Measured beside the Euclidean distance."""
    controls: bool = True
    """Whether to measure untrained vectors, hidden facts, the bare graph and PCA."""
    never_saw_graph: bool = False
    """Whether the vectors were made without the graph, as text embeddings are."""
