"""`aspecta bias`."""

from typing import Annotated

from cyclopts import Parameter

from aspecta.cli.asking import On, SavedSpace, SpaceName
from aspecta.cli.options import Json, UnusedSeed
from aspecta.cli.printing import print_result


def bias(
    folder: SavedSpace,
    sensitive: Annotated[str, Parameter(help="An axis, or a relation with two values.")],
    /,
    *,
    on: On = (),
    space: SpaceName = None,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """Show which axes lean on a sensitive one, beside how far the graph does."""
    from aspecta.space.loading import load

    print_result(load(folder, space).bias(sensitive, on=on), json)
