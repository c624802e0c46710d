"""A folder of ours in the user's cache, which may lie where others can write.

The cache itself may be a link. Below it no link is followed, and nothing of another user's is used.
"""

import errno
import os
import stat
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Iterator

_LARGEST_FILE = 1 << 24
_FOLDER = os.O_PATH | os.O_NOFOLLOW


class Cache:
    """Every call raises OSError where the folder can't be used."""

    def __init__(self, *names: str) -> None:
        self._root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._names = ("hpcprobes", *names)
        self.path = Path(self._root, *self._names)

    def _enter(self, parent: int, name: str, create: bool, stack: ExitStack) -> int:
        if create:
            with suppress(FileExistsError):
                os.mkdir(name, 0o700, dir_fd=parent)
        folder = os.open(name, _FOLDER, dir_fd=parent)
        stack.callback(os.close, folder)
        status = os.fstat(folder)
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
            raise OSError(errno.EPERM, f"{name} is a link, or isn't a folder of yours. "
                          "Set XDG_CACHE_HOME to keep the cache elsewhere")
        return folder

    @contextmanager
    def _opened(self, create: bool = False) -> Iterator[int]:
        """A descriptor, so that the path can't be changed under us."""
        try:
            # A home folder that is unknown stays "~".
            if not os.path.isabs(self._root):
                raise OSError(errno.ENOENT, "set XDG_CACHE_HOME to an absolute path")
            if create:
                os.makedirs(self._root, 0o700, exist_ok=True)
            with ExitStack() as stack:
                folder = os.open(self._root, os.O_PATH | os.O_DIRECTORY)
                stack.callback(os.close, folder)
                for name in self._names:
                    folder = self._enter(folder, name, create, stack)
                yield folder
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error

    def read(self, name: str) -> bytes:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with self._opened() as folder, open(
                name, "rb", opener=lambda *_: os.open(name, flags, dir_fd=folder)) as file:
            status = os.fstat(file.fileno())
            if (not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid()
                    or status.st_size > _LARGEST_FILE):
                raise OSError(errno.EPERM, f"{name} isn't a file that was kept here")
            return file.read()

    def write(self, name: str, contents: bytes) -> None:
        """Replaces whatever has that name, once all is written."""
        temporary = f".{os.urandom(8).hex()}.tmp"
        with self._opened(create=True) as folder:
            try:
                with open(temporary, "xb", opener=lambda _, flags: os.open(
                        temporary, flags, 0o644, dir_fd=folder)) as file:
                    file.write(contents)
                os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(OSError):
                    os.remove(temporary, dir_fd=folder)

    def clear(self) -> None:
        with suppress(FileNotFoundError), self._opened() as folder:
            for name in os.listdir(self.path):
                os.remove(name, dir_fd=folder)
