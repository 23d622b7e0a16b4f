"""A folder that holds copies of a source's versions, laid out as a data folder is."""

import fcntl
import os
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from streamcb.errors import ConfigError, Damaged, NotFound
from streamcb.retrieval.download import Download, needs
from streamcb.retrieval.source import Source
from streamcb.storage.folder import SCRATCH, FolderStore
from streamcb.storage.formats import seal
from streamcb.storage.names import MIRROR_LOCK
from streamcb.storage.store import FileRef, Listed, Where
from streamcb.storage.versions import Manifest, Versions

PINS = 4  # the pinned versions that stay: those used last
_locks: dict[int, int] = {}  # open descriptors, and the process that opened each


class Mirror:
    """Use it in a `with`, which keeps out other threads and processes that would change it.

    A version that has been replaced stays for `grace` seconds, for readers that take no lock.
    """

    def __init__(self, source: Source, folder: Where, grace: float = 0) -> None:
        self.store = FolderStore(os.fspath(folder))
        self.versions = Versions(self.store)
        self.downloaded = 0  # bytes of data files, by the last `take`
        self._source, self._grace = source, grace
        self._read: dict[Listed, Manifest] = {}
        self._sound: dict[FileRef, int] = {}  # with the time of the copy that was checked

    def __enter__(self) -> "Mirror":
        root = self.store.root
        try:
            root.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in root.iterdir()} - {"lost+found"}
            if names and not (root / MIRROR_LOCK).exists():
                raise ConfigError(f"{root} has other files in it; a mirror needs an empty folder")
            self._lock = os.open(root / MIRROR_LOCK, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise ConfigError(f"cannot write in {root}: {error.strerror}; choose another") from None
        _locks[self._lock] = os.getpid()
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            os.utime(self._lock)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        del _locks[self._lock]
        os.close(self._lock)

    def take(self, manifest: Manifest, pinned: bool = False) -> Manifest:
        """Copy a version in, and clear old ones away. Unless pinned, it is the source's newest.

        Returns the version to use, which is a later one if another process has brought that.
        """
        held = self._manifests()
        top = held[max(held)] if held else None
        if top and not pinned and top.site == manifest.site and top.version > manifest.version:
            manifest = self._settle(top)
        download = Download(self._source, self.store, self._holds)
        download.run(manifest, top)
        self.downloaded = download.bytes

        number = manifest.version
        # Another site is at the address, or this one was restored from a backup.
        foreign = {
            n for n, m in held.items() if m.site != manifest.site or (n > number and not pinned)
        }
        if held.get(number) != manifest:
            self.store.put(self.versions.name(number), [seal(manifest)], replace=True)
        if top != manifest and all(n <= number for n in held.keys() - foreign):
            self.versions.publish(manifest)
        for each in foreign:
            self.versions.unpin(each)
            if each != number:
                self.store.delete(self.versions.name(each))
        if pinned:
            self.pin(number)
        self._sweep()
        return manifest

    def pin(self, version: int) -> None:
        self.versions.unpin(version)  # written again, so that its age is that of its last use
        self.versions.pin(version)

    def _settle(self, top: Manifest) -> Manifest:
        """The source gave an older version than ours: its answer was stale, or it has gone back."""
        with suppress(NotFound, Damaged):
            if self._source.manifest(top.version) == top:
                return top
        return self._source.manifest()

    def _manifests(self) -> dict[int, Manifest]:
        """Those that are whole, by ascending number."""
        read: dict[Listed, Manifest] = {}
        for number, file in self.versions.listed().items():
            try:
                read[file] = self._read.get(file) or self.versions.read(number)
            except Damaged:
                self.store.delete(file.name)
        self._read = read
        return {manifest.version: manifest for manifest in read.values()}

    def _holds(self, ref: FileRef) -> bool:
        try:
            written = (self.store.root / ref.name).stat().st_mtime_ns
            if self._sound.get(ref) != written:
                self.store.load(ref)
        except (FileNotFoundError, Damaged):
            return False
        self._sound[ref] = written
        return True

    def _sweep(self) -> None:
        held, listed, since = self._manifests(), self.versions.listed(), time.time() - self._grace
        pins = sorted(self.store.list("pins"), key=lambda file: file.modified)
        for file in pins[:-PINS]:
            self.store.delete(file.name)
        keep = {max(held), *self.versions.pins()}
        if self._grace:
            keep |= {n for n, after in pairwise(listed) if listed[after].modified > since}
        for number in held.keys() - keep:
            self.store.delete(self.versions.name(number))
        needed = {ref.name for number in keep & held.keys() for ref in needs(held[number])}
        for folder in ("layers", "bases", SCRATCH):
            for file in self.store.list(folder):
                if file.name not in needed:
                    self.store.delete(file.name)
        self._sound = {ref: at for ref, at in self._sound.items() if ref.name in needed}


def last_used(folder: Path) -> float | None:
    """None unless the folder is a mirror."""
    try:
        return (folder / MIRROR_LOCK).stat().st_mtime
    except OSError:
        return None


def _drop_inherited_locks() -> None:
    """Or a lock would outlive a parent that died while it held it."""
    for descriptor, owner in list(_locks.items()):
        if owner != os.getpid():
            del _locks[descriptor]
            os.close(descriptor)


os.register_at_fork(after_in_child=_drop_inherited_locks)
