"""Everything that shapes an audit, as it is saved with the result."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from aspecta.aspects.labelling import Thresholds
from aspecta.probes.fitting import check_probe

Method = Literal["linear", "mlp", "knn", "forest", "kmeans", "ward", "spectral", "optics"]
CLUSTERINGS = {"kmeans", "ward", "spectral", "optics"}
GRAPH = "graph"
"""The name of the baseline, which sees no vectors, where all sources share one."""


class AuditSettings(Thresholds):
    seed: int = Field(default=0, ge=0, lt=2**32)
    methods: tuple[Method, ...] = get_args(Method)
    """The linear probe and the baselines always run, since the verdicts rest on them."""
    repeats: int = Field(default=3, ge=1, le=100)
    """80/20 splits. The test sets of the first five do not overlap."""
    min_size: int = Field(default=40, ge=5)
    """Smaller classes are dropped, as in the paper."""
    max_experiments: int = Field(default=12, ge=0)
    """Of those that are drawn from the hierarchy."""
    max_members: int = Field(default=10_000, ge=100)
    """A larger experiment is classified on a sample of this size."""
    max_clustered: int = Field(default=3000, ge=100, le=30_000)
    """The same for clustering, which needs 12 bytes for each pair of members."""
    probe: Annotated[str, AfterValidator(check_probe)] = "linear"
    """For the aspects."""
