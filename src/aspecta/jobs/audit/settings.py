"""Everything that shapes an audit, as it is saved with the result."""

from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import Field

from aspecta.base.errors import InputError
from aspecta.jobs.settings import Probe, ProbeSettings

Method = Literal["linear", "mlp", "knn", "forest", "kmeans", "ward", "spectral", "optics"]
_CLUSTERINGS = {"kmeans", "ward", "spectral", "optics"}
GRAPH = "graph"
"""The name of the baseline, which sees no vectors, where all sources share one."""


class AuditSettings(ProbeSettings):
    methods: tuple[Method, ...] = get_args(Method)
    """The linear probe and the baselines always run, since the verdicts rest on them."""
    repeats: int = Field(default=3, ge=1, le=100)
    """80/20 splits. The test sets of the first five do not overlap."""
    min_size: int = Field(default=40, ge=5)
    """Smaller classes are dropped, as in the paper."""
    max_experiments: int = Field(default=12, ge=0)
    """How many experiments to take from the hierarchy."""
    max_members: int = Field(default=10_000, ge=100)
    """A larger experiment is classified on a sample of this size."""
    max_clustered: int = Field(default=3000, ge=100, le=30_000)
    """The same for clustering, which needs 4 bytes for each pair of members."""
    probe: Probe = "linear"
    """The probe for the aspects' κ."""
    series: bool = False
    """The sources are one model's checkpoints, in order, or its seeds."""

    def refuse_unused(self, named: bool, aspect_classes: Sequence[str] | None) -> None:
        """Refuse a changed setting that has no effect. `named` says whether classes were named."""
        no_classes = not named and not self.max_experiments
        no_aspects = aspect_classes is not None and not aspect_classes
        for applies, names, when in (
            (named, "max_experiments", "with --classes or --experiments"),
            (no_classes, "methods repeats min_size max_clustered", "with --max-experiments 0"),
            (not _CLUSTERINGS & set(self.methods), "max_clustered", "if no method clusters"),
            (no_aspects, "probe min_share min_count", "if no aspects are audited"),
            (no_aspects and no_classes, "max_members", "if no classes or aspects are audited"),
            (
                no_classes or aspect_classes is not None,
                "min_members",
                "if no aspect class is picked",
            ),
        ):
            for name in names.split() if applies else ():
                if getattr(self, name) != AuditSettings.model_fields[name].default:
                    raise InputError(f"--{name.replace('_', '-')} has no effect {when}. Drop it.")
