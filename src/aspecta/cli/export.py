"""`aspecta export`."""

from pathlib import Path

from aspecta.cli.options import IdsPath, Json
from aspecta.cli.printing import print_json


def export(
    source: Path,
    /,
    *,
    to: Path,
    space: str | None = None,
    ids: IdsPath = (),
    overwrite: bool = False,
    fitted: bool = False,
    json: Json = False,
) -> None:
    """Write a space, or any readable vectors, in another format.

    Args:
        source: A folder that `fit` saved, or a file or folder of vectors.
        to: The file to write: .parquet, .csv, .npz, .tsv (TensorBoard's projector), .txt
            (word2vec text) or .bin (word2vec binary).
        space: Which space, if the folder holds several.
        overwrite: Replace the file if it exists.
        fitted: Write the paper's form of a space, from probes that were trained on the members' own
            labels. By default each coordinate comes from a fit without the member's label.
    """
    from aspecta.jobs.export import export_vectors

    vectors, files = export_vectors(
        source, to, space=space, ids=ids, overwrite=overwrite, fitted=fitted
    )
    names = [str(path) for path in files]
    if json:
        print_json(
            {"files": names, "rows": len(vectors), "dim": vectors.dim, "columns": vectors.columns}
        )
    else:
        print(f"Wrote {len(vectors):,} × {vectors.dim:,} to {' and '.join(names)}.")
