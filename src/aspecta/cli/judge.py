"""`aspecta judge`."""

from typing import Annotated

from cyclopts import Parameter

from aspecta.cli.asking import On, SavedSpace, SpaceName
from aspecta.cli.language import MODEL_DEFAULTS, ModelOptions, given
from aspecta.cli.options import Json, Seed
from aspecta.cli.printing import print_result


def judge(
    folder: SavedSpace,
    /,
    *,
    on: On = (),
    members: Annotated[int, Parameter(help="How many to ask about, at three requests each.")] = 20,
    space: SpaceName = None,
    language: ModelOptions = MODEL_DEFAULTS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Ask a language model whether neighbours are alike, and compare its word with the graph's."""
    from aspecta.jobs.discover.language import judging
    from aspecta.space.loading import load

    settings = given(members=members, seed=seed, **vars(language))
    print_result(judging.judge(load(folder, space), on=on, **settings), json)
