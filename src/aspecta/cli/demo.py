"""`aspecta demo`."""

from pathlib import Path

from aspecta.base.errors import InputError
from aspecta.base.folders import check_output, output_folder
from aspecta.cli.fit import save_and_print
from aspecta.cli.options import Json, Seed
from aspecta.cli.printing import print_json


def demo(
    *, out: Path | None = None, copy_graph: Path | None = None, seed: Seed = 0, json: Json = False
) -> None:
    """Run the main job on a bundled graph of baseball players, offline.

    Parameters
    ----------
    out
        The folder for the saved space and report.html; demo unless given.
    copy_graph
        Fit nothing, but copy the graph to this folder, to try the other commands on.
    """
    if copy_graph is not None:
        if out is not None:
            raise InputError("--copy-graph fits nothing, so --out has no effect. Leave it out.")
        _copy_graph(copy_graph, json)
        return
    out = out or Path("demo")
    check_output(out, "fit")
    from aspecta.base.notes import log
    from aspecta.demo_data import CREDIT, DEMO_ASPECTS, demo_graph
    from aspecta.jobs.fit.job import fit_all

    log.info(CREDIT)
    save_and_print(fit_all(demo_graph(), aspects=DEMO_ASPECTS, model="svd", seed=seed), out, json)


def _copy_graph(out: Path, as_json: bool) -> None:
    import shutil

    from aspecta.demo_data import DEMO_ASPECTS

    bundled = DEMO_ASPECTS.parent
    with output_folder(out, "demo") as folder:
        for file in (*(bundled / "baseball").iterdir(), bundled / "NOTICE"):
            shutil.copyfile(file, folder / file.name)
    if as_json:
        print_json({"graph": str(out)})
    else:
        print(f"The graph is in {out}.")
