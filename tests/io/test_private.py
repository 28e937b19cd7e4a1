"""What is written is its owner's alone, and a kill leaves nothing for long."""

import os
import subprocess
import sys

import pytest

from speechplag.io.atomic_write import atomic_write
from speechplag.io.files import Finder
from speechplag.io.private import clear_scratch, close_to_others, scratch_folder
from speechplag.io.writing import write_table

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")

DIES_WRITING = """
import os, sys
from speechplag.io.writing import write_table

def rows():
    yield from [["zugzwang"]] * 50_000
    os._exit(9)

write_table(sys.argv[1], ["words"], rows())
"""


def mode(path):
    return path.stat().st_mode & 0o7777


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_file_and_its_new_folders_are_private_also_where_the_old_file_was_not(tmp_path, name):
    path = tmp_path / "a/b" / name
    write_table(path, ["words"], [["mine"]])
    assert [mode(each) for each in (path, path.parent, tmp_path / "a")] == [0o600, 0o700, 0o700]
    path.chmod(0o644)
    write_table(path, ["words"], [["mine"]])
    assert mode(path) == 0o600 and list(path.parent.iterdir()) == [path]


def test_a_users_own_file_can_keep_its_permissions(tmp_path):
    (path := tmp_path / "bank.csv").touch()
    path.chmod(0o664)
    with atomic_write(path, keep_permissions=True) as partial:
        partial.write_text("new")
    assert (mode(path), path.read_text()) == (0o664, "new")


@pytest.mark.parametrize(("before", "after"), [(0o755, 0o700), (0o555, 0o500), (0o1777, 0o1777)])
def test_a_folder_is_closed_unless_it_is_there_for_everyone(tmp_path, before, after):
    tmp_path.chmod(before)
    close_to_others(tmp_path)
    assert mode(tmp_path) == after


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_what_a_killed_write_leaves_is_beside_the_file_and_goes_with_the_next_write(tmp_path, name):
    out, system = tmp_path / "out", tmp_path / "system"
    system.mkdir()
    subprocess.run([sys.executable, "-c", DIES_WRITING, out / name], env=os.environ | {"TMPDIR": str(system)})
    assert any(b"zugzwang" in path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert not list(system.iterdir())
    with Finder() as finder:
        assert not finder.find(out) and not finder.skipped
    write_table(out / "other.csv", ["words"], [])
    assert [path.name for path in out.iterdir()] == ["other.csv"]


def test_a_scratch_folder_in_use_is_left_alone(tmp_path):
    with scratch_folder(tmp_path) as folder:
        (folder / "file").write_text("in use")
        clear_scratch(tmp_path)
        assert (folder / "file").exists()
    assert not list(tmp_path.iterdir())
