"""Writing a file whole or not at all."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a scratch path with the same suffix, which becomes ``path`` if all goes well.

    As with ``open``, a read-only file is refused, and any other keeps its permissions.
    """
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        yield target  # A device or pipe is written to, and never replaced.
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.urandom(8).hex()}{target.suffix}")
    try:
        if target.exists():
            _stand_in(scratch, target)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.errno is None or str(error.filename or scratch) not in (str(scratch), str(target)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def _stand_in(scratch: Path, target: Path) -> None:
    """Make the scratch file like the target before anything private is written to it."""
    old = target.stat()
    writable = old.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    if not (writable and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only")
    scratch.touch(0o600)
    if hasattr(os, "chown"):
        with suppress(OSError):  # Anyone may keep a group of their own, but only root the owner.
            os.chown(scratch, -1, old.st_gid)
            os.chown(scratch, old.st_uid, -1)
    shutil.copymode(target, scratch)
