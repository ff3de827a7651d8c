"""`aspecta find`."""

from typing import Annotated

from cyclopts import Parameter

from aspecta.cli.asking import Count, SavedSpace, SpaceName
from aspecta.cli.options import Json, UnusedSeed
from aspecta.cli.printing import print_result

_With = Annotated[
    tuple[str, ...],
    Parameter(
        name="--with",
        show_default=False,
        help="A wanted axis, or a range: 'age>=30', 'born=1950..1959'. Repeat it for several.",
    ),
]
_Without = Annotated[
    tuple[str, ...],
    Parameter(show_default=False, help="An unwanted axis or range, or a whole relation."),
]


def find(
    folder: SavedSpace,
    /,
    *,
    with_: _With = (),
    without: _Without = (),
    k: Count = 10,
    space: SpaceName = None,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """Rank members by wanted and unwanted axes."""
    from aspecta.space.loading import load

    print_result(load(folder, space).find(with_, without, k=k), json)
