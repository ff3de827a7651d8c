"""`aspecta cluster`."""

from typing import Annotated

from cyclopts import Parameter

from aspecta.cli.asking import Ignore, On, SavedSpace, SpaceName
from aspecta.cli.options import Json, Seed
from aspecta.cli.printing import print_result


def cluster(
    folder: SavedSpace,
    /,
    *,
    k: Annotated[int, Parameter(name=["-k", "--clusters"], help="How many clusters.")] = 8,
    on: On = (),
    ignore: Ignore = (),
    space: SpaceName = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Cluster a space, and name each cluster by its axes."""
    from aspecta.space.loading import load

    print_result(load(folder, space).cluster(k, on=on, ignore=ignore, seed=seed), json)
