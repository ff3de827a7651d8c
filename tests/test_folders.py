import subprocess
import sys

from aspecta.folders import output_folder

KILLED_WHILE_WRITING = """
import os, sys
from aspecta.folders import output_folder
with output_folder(sys.argv[1], "fit") as folder:
    (folder / "a").write_text("half")
    os._exit(9)
"""


def write(out, text):
    with output_folder(out, "fit") as folder:
        (folder / "a").write_text(text)


def test_a_killed_writer_harms_nothing_and_its_draft_is_cleared_later(tmp_path):
    out = tmp_path / "[out]"
    write(out, "first")
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, out]).returncode == 9
    assert (out / "a").read_text() == "first"
    assert len(list(tmp_path.iterdir())) == 2
    (tmp_path / ".[out]-my_notes").mkdir()
    write(out, "second")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".[out]-my_notes", "[out]"]


def test_a_living_writers_draft_is_left_alone(tmp_path):
    with output_folder(tmp_path / "out", "fit") as folder:
        (folder / "a").write_text("slow")
        write(tmp_path / "out", "quick")
    assert (tmp_path / "out" / "a").read_text() == "slow"
