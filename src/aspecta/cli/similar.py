"""`aspecta similar`."""

from typing import Annotated

from cyclopts import Parameter

from aspecta.base.errors import InputError
from aspecta.cli.asking import Count, Entity, Ignore, On, SavedSpace, SpaceName
from aspecta.cli.options import Json, UnusedSeed
from aspecta.cli.printing import print_result

_Weights = Annotated[
    tuple[str, ...],
    Parameter(show_default=False, help="AXIS=FACTOR scales the weight of an axis or relation."),
]


def similar(
    folder: SavedSpace,
    entity: Entity,
    /,
    *,
    on: On = (),
    ignore: Ignore = (),
    weight: _Weights = (),
    k: Count = 10,
    original: Annotated[bool, Parameter(help="Also list the original vectors' nearest.")] = False,
    approximate: Annotated[
        bool, Parameter(help="Search the index that `aspecta index` built; it may miss a few.")
    ] = False,
    space: SpaceName = None,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """List an entity's nearest neighbours, and say why they are near."""
    from aspecta.space.loading import load_with

    result = load_with(folder, [entity], space).similar(
        entity,
        on=on,
        ignore=ignore,
        weights=dict(map(_factor, weight)),
        k=k,
        original=original,
        approximate=approximate,
    )
    print_result(result, json)


def _factor(text: str) -> tuple[str, float]:
    name, _, factor = text.rpartition("=")
    try:
        return name.strip(), float(factor)
    except ValueError:
        raise InputError(f"--weight {text!r} has no factor. Write it like profession=2.") from None
