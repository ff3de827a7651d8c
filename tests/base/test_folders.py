import os
import stat
import subprocess
import sys

import pytest

from aspecta import InputError
from aspecta.base import drafts, folders
from aspecta.base.folders import output_file, output_folder

KILLED_WHILE_WRITING = """
import os, sys
from aspecta.base.folders import output_folder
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


def test_a_writer_killed_while_clearing_up_leaves_nothing_for_good(tmp_path):
    write(tmp_path / "out", "first")
    killed = "import os, shutil; shutil.rmtree = lambda *_, **__: os._exit(9)"
    script = killed + KILLED_WHILE_WRITING.replace("    os._exit(9)", "")
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out"]).returncode == 9
    write(tmp_path / "out", "second")
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_a_living_writers_draft_is_left_alone(tmp_path):
    with output_folder(tmp_path / "out", "fit") as folder:
        (folder / "a").write_text("slow")
        write(tmp_path / "out", "quick")
    assert (tmp_path / "out" / "a").read_text() == "slow"


def access(path):
    return stat.S_IMODE(path.stat().st_mode), path.stat().st_gid


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux swaps folders in one step")
def test_the_folder_is_whole_at_every_line_of_a_rerun(tmp_path):
    out, seen = tmp_path / "out", set()
    write(out, "first")
    (out / "notes").write_text("mine")

    def look(frame, *_):
        if frame.f_code.co_filename not in (drafts.__file__, folders.__file__):
            return None
        seen.add(tuple((out / n).exists() and (out / n).read_text() for n in ("a", "notes")))
        return look

    earlier = sys.gettrace()
    sys.settrace(look)
    try:
        write(out, "second")
    finally:
        sys.settrace(earlier)
    assert seen == {("first", "mine"), ("second", "mine")}


def test_a_rerun_keeps_modes_groups_subfolders_and_links(tmp_path):
    out = tmp_path / "out"
    with output_folder(out, "fit") as folder:
        for name in ("a", "kept/b", "outdated/c"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text("first")
    (out / "empty" / "inner").mkdir(parents=True)
    (out / "locked").mkdir()
    (out / "locked" / "notes").write_text("mine")
    links = {"to_folder": "locked", "to_file": "a", "dangling": "nowhere"}
    for name, target in links.items():
        (out / name).symlink_to(target)
    modes = {".": 0o700, "a": 0o600, "kept": 0o750, "kept/b": 0o440, "empty/inner": 0o711}
    modes |= {"locked/notes": 0o640, "locked": 0o500}
    for name, mode in modes.items():
        os.chown(out / name, -1, 4321 if os.geteuid() == 0 else max(os.getgroups(), default=-1))
        (out / name).chmod(mode)
    before = {name: access(out / name) for name in modes}

    with output_folder(out, "fit") as folder:
        assert access(folder.parent)[0] == 0o700
        (folder / "kept").mkdir()
        for name in ("a", "kept/b"):
            (folder / name).write_text("second")
    assert {name: access(out / name) for name in modes} == before
    assert {name: str((out / name).readlink()) for name in links} == links
    assert [(out / name).read_text() for name in ("to_file", "locked/notes")] == ["second", "mine"]
    assert not (out / "outdated").exists()
    assert list(tmp_path.iterdir()) == [out]


def test_a_users_empty_folder_is_not_replaced_by_a_file(tmp_path):
    write(tmp_path / "out", "first")
    (tmp_path / "out" / "b").mkdir()
    with pytest.raises(InputError, match="'b'"), output_folder(tmp_path / "out", "fit") as folder:
        (folder / "b").write_text("second")


def test_a_file_is_replaced_whole_through_its_link_and_stays_private(tmp_path):
    file, link = tmp_path / "file.csv", tmp_path / "link.csv"
    file.write_text("first")
    file.chmod(0o600)
    link.symlink_to(file)
    with pytest.raises(KeyboardInterrupt), output_file(link) as new:
        new.write_text("half")
        raise KeyboardInterrupt
    assert file.read_text() == "first"
    with output_file(link) as new:
        new.write_text("second")
    assert (file.read_text(), access(file)[0], link.is_symlink()) == ("second", 0o600, True)
    assert sorted(tmp_path.iterdir()) == [file, link]
