"""The settings that all jobs with probes share."""

from typing import Annotated

from pydantic import AfterValidator

from aspecta.aspects.labelling import Thresholds
from aspecta.base.settings import Seeded
from aspecta.probes.fitting import check_probe

Probe = Annotated[str, AfterValidator(check_probe)]


class ProbeSettings(Seeded, Thresholds):
    probe: Probe = "auto"
