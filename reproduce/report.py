"""Writing the results: one offline page, its tables and figures as files, and the docs' page."""

import base64
import json
import re
from pathlib import Path

from aspecta import InputError
from aspecta.base.folders import output_folder
from aspecta.formats import write_csv
from aspecta.results.pages import write_page
from reproduce.figures import figures
from reproduce.findings import findings
from reproduce.results import Results, results
from reproduce.steps import Tables
from reproduce.tables import tables

KIND = "reproduce"
_BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.S)


def write_report(rows: Tables, path: Path) -> Results:
    found = results(rows)
    pictures = dict(figures(found)) | {
        f"projection-{row['experiment']}-{row['model']}": base64.b64decode(row["png"])
        for row in rows["projections"]
    }
    with output_folder(path, KIND) as folder:
        for name, table in found.items():
            write_csv(table, folder / f"{name}.csv")
        for name, png in pictures.items():
            (folder / f"{name}.png").write_bytes(png)
        document = {name: table.to_dicts() for name, table in found.items()}
        (folder / "results.json").write_text(json.dumps(document, indent=1, allow_nan=False))
        write_page(
            "reproduce",
            "report.html",
            folder / "report.html",
            title="The two papers, reproduced",
            graphs=document["graphs"],
            findings=list(findings(found)),
            tables=tables(found),
            pictures={name: base64.b64encode(png).decode() for name, png in pictures.items()},
        )
    return found


def fill_page(found: Results, page: Path) -> None:
    """Replace what stands between `<!-- generated: NAME -->` and `<!-- end -->`."""
    blocks = {name: table.markdown() for name, table in tables(found).items()}
    blocks["findings"] = "\n".join(f"- **{head}** {detail}" for head, detail in findings(found))

    def filled(match: re.Match[str]) -> str:
        if match[2] not in blocks:
            raise InputError(
                f"{page} shows the table {match[2]}, which this run did not give. "
                "Run all data sets and experiments, or take that table out of the page."
            )
        return f"{match[1]}\n{blocks[match[2]]}\n\n{match[3]}"

    page.write_text(_BLOCK.sub(filled, page.read_text("utf-8")), "utf-8")
