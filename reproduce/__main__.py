"""`python -m reproduce`, which `make reproduce` runs."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from aspecta import InputError
from aspecta.base.folders import check_output
from aspecta.base.notes import log
from reproduce.findings import findings
from reproduce.options import Options
from reproduce.report import KIND, fill_page, write_report
from reproduce.running import run

_DEFAULTS = Options()


def reproduce(
    *, options: Annotated[Options, Parameter(name="*")] = _DEFAULTS, docs: Path | None = None
) -> None:
    """Train six models, run both papers' experiments, and set the published values beside ours.

    Parameters
    ----------
    docs
        A Markdown page whose generated tables to fill in, such as docs/reproduction.md.
    """
    folder = options.out / "report"
    check_output(folder, KIND)
    found = write_report(run(options), folder)
    if docs is not None:
        fill_page(found, docs)
    for finding in findings(found):
        print(*finding)
    skipped = found["not_run"].n_unique(["dataset", "experiment"])
    print(f"Experiments not run: {skipped}. See {folder / 'report.html'}.")


def main(arguments: Sequence[str]) -> int:
    parameters = Parameter(negative=(), consume_multiple=True)
    app = App(name="reproduce", default_parameter=parameters, result_action="return_value")
    app.default(reproduce)
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError, OSError) as error:
        print(f"reproduce: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    sys.exit(main(sys.argv[1:]))
