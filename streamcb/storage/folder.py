"""A store in a local folder. obstore's does not fsync, so this one is written on `os`."""

import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from streamcb.errors import Conflict, NotFound, Unavailable
from streamcb.storage.store import Data, FileRef, Listed, Store, checked, checksum_of

_MAP_FROM = 1 << 20  # bytes
_GLANCE = 1 << 25  # bytes mapped in at a time
SCRATCH = "scratch"  # files that are still being written


class FolderStore(Store):
    remote = False

    def __init__(self, folder: str) -> None:
        self.root = Path(folder).expanduser().absolute()
        self.where = str(self.root)
        self._used = False

    def _check_present(self) -> None:
        """A volume that has been unmounted must look like an outage, and not like a new store."""
        if self._used:
            with os.scandir(self.root) as entries:
                if not any(entries):
                    raise Unavailable(f"{self.root} has become empty; check that it is mounted")

    @contextmanager
    def _errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"cannot use {self.root / name}: {error.strerror}") from error

    def get(self, name: str) -> Data:
        with self._errors(name):
            try:
                file = (self.root / name).open("rb", buffering=0)
            except FileNotFoundError:
                self._check_present()
                raise NotFound(f"{name} is not in {self.where}") from None
            self._used = True
            with file:
                if os.fstat(file.fileno()).st_size < _MAP_FROM:
                    return file.readall()
                return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def glance(self, ref: FileRef) -> Data:
        return checked(ref, self.fetch(ref), lambda data: checksum_of(_in_passing(data)))

    def put(self, name: str, pieces: Sequence[Data], *, replace: bool = False) -> None:
        path, draft = self.root / name, self.root / SCRATCH / os.urandom(12).hex()
        with self._errors(name):
            self._check_present()
            _make(draft.parent)
            _make(path.parent)
            self._used = True
            try:
                with draft.open("wb") as file:
                    file.writelines(pieces)
                    file.flush()
                    os.fsync(file.fileno())
                (os.replace if replace else os.link)(draft, path)
            except FileExistsError:
                raise Conflict(f"{name} is already in {self.where}") from None
            finally:
                draft.unlink(missing_ok=True)
                # Also after a conflict: the winner may have died before its own sync.
                _sync(path.parent)

    def sync(self, folder: str) -> None:
        with self._errors(folder):
            _sync(self.root / folder)

    def exists(self, name: str) -> bool:
        with self._errors(name):
            return (self.root / name).exists()

    def list(self, folder: str) -> list[Listed]:
        found = []
        with (
            self._errors(folder),
            suppress(FileNotFoundError),
            os.scandir(self.root / folder) as entries,
        ):
            for entry in entries:
                with suppress(FileNotFoundError):
                    stat = entry.stat()
                    found.append(Listed(f"{folder}/{entry.name}", stat.st_size, stat.st_mtime))
        return sorted(found)

    def delete(self, name: str) -> None:
        with self._errors(name):
            (self.root / name).unlink(missing_ok=True)


def _in_passing(data: Data) -> Iterator[Data]:
    """The pieces of what `get` gave, each unmapped again once it has been read."""
    for start in range(0, len(data), _GLANCE):
        yield data[start : start + _GLANCE]
        if isinstance(data, memoryview) and isinstance(data.obj, mmap.mmap):
            data.obj.madvise(mmap.MADV_DONTNEED, start, _GLANCE)


def _make(folder: Path) -> None:
    if not folder.is_dir():
        _make(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
