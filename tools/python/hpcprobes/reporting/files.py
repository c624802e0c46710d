"""Writing an output file without harming any other."""

import errno
import os
import shutil
from contextlib import contextmanager, suppress
from typing import BinaryIO, ContextManager, Iterable, Iterator


def check_output(path: str, inputs: Iterable[str] = ()) -> None:
    """Raises OSError now for what would go wrong after the work, or would replace an input."""
    def refuse(code: int, reason: str = "") -> None:
        raise OSError(code, reason or os.strerror(code), path)

    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        refuse(errno.EISDIR)
    if not os.path.isdir(folder):
        refuse(errno.ENOENT, "its folder doesn't exist")
    exists = os.path.exists(path)
    if exists and any(os.path.exists(name) and os.path.samefile(name, path) for name in inputs):
        refuse(errno.EEXIST, "it is an input, and would be overwritten")
    # A regular file is replaced through a temporary file beside it.
    for place in [path] * exists + [folder] * (not exists or os.path.isfile(path)):
        if not os.access(place, os.W_OK):
            refuse(errno.EROFS if os.statvfs(place).f_flag & os.ST_RDONLY else errno.EACCES)


@contextmanager
def _replaced(target: str) -> Iterator[BinaryIO]:
    temporary = os.path.join(os.path.dirname(target), f".hpcprobes-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with suppress(OSError):
                shutil.copymode(target, temporary)
            yield file
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)


def _opened(path: str) -> ContextManager[BinaryIO]:
    if os.path.exists(path) and not os.path.isfile(path):
        return open(path, "wb")
    return _replaced(os.path.realpath(path))


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A file to write. An older one stays whole until the new one is, and links are followed."""
    try:
        with _opened(path) as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error
