import errno
import os
import stat

import pytest

import flowmodel as fm
from flowmodel.files import replacing
from tests.shorthand import through

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")

WRITERS = {
    "trace.csv": lambda result, path: result.trace.write(path),
    "tables.xlsx": lambda result, path: result.to_excel(path),
    "replay.html": lambda result, path: result.animate(path),
}


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    return tmp_path / "old.txt"


@pytest.mark.parametrize("name", WRITERS)
def test_a_read_only_file_is_refused_by_name_and_left_alone(tmp_path, name):
    path = tmp_path / name
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=f"read-only.*{name}"):
        WRITERS[name](through(fm.Process("desk", 1)).run(trace=True), path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", [name])


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_has_its_permissions_while_it_is_written_and_after(old, mode):
    old.chmod(mode)
    with replacing(old) as scratch:
        scratch.write_text("new")
        assert stat.S_IMODE(scratch.stat().st_mode) == mode
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", mode)


@pytest.mark.skipif(os.name != "posix" or os.getuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner_and_group(old):
    os.chown(old, 1234, 5678)
    with replacing(old) as scratch:
        scratch.write_text("new")
    assert (old.stat().st_uid, old.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize("named", [True, False])
def test_a_failed_write_names_the_users_file_and_leaves_it_whole(old, named):
    with pytest.raises(OSError, match=r"No space.*old\.txt") as failure, replacing(old) as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space", str(scratch) if named else None)
    assert failure.value.errno == errno.ENOSPC
    assert (old.read_text(), os.listdir(old.parent)) == ("old", ["old.txt"])


def test_an_error_about_another_file_still_names_that_one(old):
    with pytest.raises(FileNotFoundError, match=r"logo\.png"), replacing(old):
        (old.parent / "logo.png").read_bytes()


def test_a_folder_in_the_way_is_named(tmp_path):
    (tmp_path / "trace.csv").mkdir()
    with pytest.raises(OSError) as failure:
        through().run(trace=True).trace.write(tmp_path / "trace.csv")
    assert os.fspath(failure.value.filename) == str(tmp_path / "trace.csv")


@posix
def test_a_link_still_leads_to_the_file(old):
    link = old.with_name("link.txt")
    link.symlink_to(old)
    with replacing(link) as scratch:
        scratch.write_text("new")
    assert (link.is_symlink(), old.read_text()) == (True, "new")
