"""`aspecta review`."""

from pathlib import Path
from typing import Any

from aspecta.cli.asking import Count, On, SavedSpace, SpaceName
from aspecta.cli.options import Json, Seed
from aspecta.cli.printing import print_result


def review(
    folder: SavedSpace,
    /,
    *,
    on: On = (),
    k: Count = 20,
    confidence: float = 0.8,
    check: bool = False,
    to: Path | None = None,
    space: SpaceName = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """List facts that are probably missing from the graph, or wrong in it.

    Parameters
    ----------
    confidence
        The least probability with which the graph must be contradicted.
    check
        Also measure the lists' precision, by hiding facts, planting errors and asking again.
    to
        Also write the lists: as a table to .csv or .parquet, or as triples to add and remove to
        .tsv.
    """
    from aspecta.space.loading import load

    options: dict[str, Any] = {
        "k": k,
        "confidence": confidence,
        "check": check,
        "seed": seed,
        "to": to,
    }
    print_result(load(folder, space).review(on=on, **options), json)
