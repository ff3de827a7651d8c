"""`aspecta explore`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from aspecta.base.errors import refuse_unused
from aspecta.cli.asking import SavedSpace
from aspecta.cli.links import ModelGraph, optional_graph
from aspecta.cli.options import GRAPH_DEFAULTS, GraphOptions, IdsPath, UnusedSeed
from aspecta.cli.printing import print_json


def explore(
    folder: SavedSpace,
    /,
    *,
    space: str | None = None,
    model: Path | None = None,
    graph: ModelGraph = None,
    ids: IdsPath = (),
    port: int | None = None,
    browser: Annotated[bool | None, Parameter(negative="--no-browser")] = None,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: UnusedSeed = 0,
    json: bool = False,
) -> None:
    """Look around a space in the browser, until Ctrl-C.

    Parameters
    ----------
    space
        The space to show first, if the folder has several.
    model
        The model that the space was fitted on, to show each member's predicted links and why.
    port
        The port on 127.0.0.1. By default 8642, or a free one if that is taken.
    browser
        Open the page. It is opened by default, except with --json.
    json
        Print the address as one JSON document.
    """
    from aspecta.models.reading import read_model
    from aspecta.views.explorer import serving

    if model is None:
        refuse_unused("without --model", graph=graph, ids=ids or None)
    browser = not json if browser is None else browser
    explorer = serving.explore(
        folder,
        space=space,
        model=read_model(model, ids=ids) if model and ids else model,
        graph=optional_graph(graph, reading),
        port=port,
        browser=browser,
        block=False,
    )
    with explorer, suppress(KeyboardInterrupt):
        if json:
            print_json({"url": explorer.url, "port": explorer.port})
        else:
            print(f"The explorer is at {explorer.url}\nCtrl-C stops it.")
        sys.stdout.flush()  # a program that reads the address cannot wait for the end
        explorer.wait()
