"""`aspecta similar`."""

from typing import Annotated

from cyclopts import Parameter

from aspecta.base.errors import InputError
from aspecta.cli.asking import Count, Entity, Ignore, On, SavedSpace, SpaceName
from aspecta.cli.options import Json, UnusedSeed
from aspecta.cli.printing import print_result

_Names = Annotated[tuple[str, ...], Parameter(show_default=False)]


def similar(
    folder: SavedSpace,
    entity: Entity,
    /,
    *,
    like: Annotated[_Names, Parameter(help="A further example; repeat it for several.")] = (),
    more: Annotated[_Names, Parameter(help="List only members that lie higher on this axis.")] = (),
    less: Annotated[_Names, Parameter(help="List only members that lie lower on this axis.")] = (),
    on: On = (),
    ignore: Ignore = (),
    weight: Annotated[
        _Names, Parameter(help="AXIS=FACTOR scales the weight of an axis or relation.")
    ] = (),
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

    result = load_with(folder, [entity, *like], space).similar(
        entity,
        like=like,
        more=more,
        less=less,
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
