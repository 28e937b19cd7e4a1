"""Writes a file whole or not at all, for its owner alone."""

import glob
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io.private import flush_to_disk, scratch_folder


@contextmanager
def atomic_write(path: Path, *, keep_permissions: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well.

    Its folder is a scratch folder, and may take other temporary files. The result can be read only by its
    owner, unless `path` exists and `keep_permissions` is set. Raises `InputError` if it cannot be written.
    """
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    target = path.resolve()
    try:
        with scratch_folder(target.parent) as scratch:
            # The first release wrote beside the target, and a kill left the file there.
            for left in target.parent.glob(f".{glob.escape(target.name[:100])}.????????.partial"):
                left.unlink(missing_ok=True)
            partial = scratch / "partial"
            partial.touch(mode=0o600)
            yield partial
            flush_to_disk(partial)
            if keep_permissions and target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
            flush_to_disk(target.parent)
    except OSError as error:
        hint = "; close it if it is open in another program" if isinstance(error, PermissionError) else ""
        raise InputError(f"{path} cannot be written: {error.strerror or error}{hint}") from error
