"""`aspecta explain`."""

from typing import Annotated

from cyclopts import Parameter

from aspecta.cli.asking import Entity, SavedSpace, SpaceName
from aspecta.cli.options import Json, UnusedSeed
from aspecta.cli.printing import print_result


def explain(
    folder: SavedSpace,
    entity: Entity,
    other: Annotated[str | None, Parameter(help="A second entity, to compare with.")] = None,
    /,
    *,
    space: SpaceName = None,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """Show what is known and what is inferred of an entity, or compare two."""
    from aspecta.space.loading import load_with

    entities = [entity] if other is None else [entity, other]
    print_result(load_with(folder, entities, space).explain(entity, other), json)
