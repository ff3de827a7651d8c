"""`aspecta index`."""

from aspecta.cli.asking import SavedSpace, SpaceName
from aspecta.cli.options import Json, Seed
from aspecta.cli.printing import print_json, print_words


def index(
    folder: SavedSpace, /, *, space: SpaceName = None, seed: Seed = 0, json: Json = False
) -> None:
    """Index a large space for `similar --approximate`, and measure how much that misses."""
    from aspecta.space.loading import index_saved

    indexed, figures, file = index_saved(folder, space, seed)
    size = file.stat().st_size
    if json:
        about = {"space": indexed.name, "members": indexed.members, "file": str(file)}
        print_json(about | {"bytes": size, **vars(figures)})
    else:
        print_words(
            f"Indexed the {indexed.members:,} members of {indexed.name}.",
            f"{figures} It is in {file} ({size / 1e6:,.1f} MB); `similar --approximate` uses it.",
        )
