"""Clears away what nothing needs any more, and notices derived files that are damaged."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

from streamcb.errors import Damaged, NotFound, Unavailable
from streamcb.position import Position
from streamcb.storage.checkpoints import Checkpoints
from streamcb.storage.folder import SCRATCH
from streamcb.storage.formats import Series
from streamcb.storage.log import Log
from streamcb.storage.names import segment_start
from streamcb.storage.store import FileRef, Listed, Store
from streamcb.storage.versions import Manifest, Versions

_DAY = 86_400.0
_ORPHAN_AGE = 3600.0  # a file that nothing names may belong to a job that is still running
_READERS_GRACE = 60.0  # for a reader that is part of the way through replaced files
# Decay leaves a file's size and time alone, so all are read again this often.
_SWEEPS_PER_SCRUB = 60
_DATA_FOLDERS = ("layers", "bases", "counts", "parts", SCRATCH)
_OURS = re.compile(r"\w+/[0-9a-f]{24}(?:\.bin|\.parquet)?")  # the folder may be the user's too


class _NamesFiles(Protocol):
    @property
    def files(self) -> list[FileRef]: ...


_T = TypeVar("_T", bound=_NamesFiles)


@dataclass(frozen=True)
class Swept:
    size: int  # bytes left in the store
    healthy: bool  # if not, a rebuild will replace the newest version and checkpoint


class _Shelf(Generic[_T]):
    """A series, with each document read again only when its file changes."""

    def __init__(self, series: Series[_T]) -> None:
        self.series = series
        self.documents: dict[int, _T | None] = {}  # None where it is damaged
        self.files: dict[int, Listed] = {}

    def refresh(self) -> None:
        files, documents = self.series.listed(), {}
        for number, file in files.items():
            if self.files.get(number) == file and self.documents[number]:
                documents[number] = self.documents[number]
            else:
                with suppress(NotFound):
                    try:
                        documents[number] = self.series.read(number)
                    except Damaged:
                        documents[number] = None
        self.documents, self.files = documents, {number: files[number] for number in documents}

    def recent(self, since: float) -> set[int]:
        """The newest document, and those that were replaced after `since`."""
        numbers = list(self.files)
        return {n for n, after in pairwise(numbers) if self.files[after].modified > since} | set(
            numbers[-1:]
        )

    def named(self, numbers: Iterable[int]) -> set[str]:
        documents = filter(None, map(self.documents.get, numbers))
        return {ref.name for document in documents for ref in document.files}


class Retention:
    """Safe for any builder to run at any time, since it reads all that it acts on."""

    def __init__(self, store: Store, keep_recent: float, keep_bases: int) -> None:
        self._store, self._keep_recent, self._keep_bases = store, keep_recent, keep_bases
        self._published = Versions(store)
        self._versions = _Shelf(self._published)
        self._checkpoints = _Shelf(Checkpoints(store))
        self._compactions = _Shelf(Log(store).compactions)
        self._sound: dict[Listed, bool] = {}
        self._sweeps = 0

    def sweep(self, now: float | None = None) -> Swept:
        now, store = now or time.time(), self._store
        # Documents first: every file that they name is then in the listing, unless it is lost.
        self._sweeps += 1
        scrub = self._sweeps % _SWEEPS_PER_SCRUB == 0
        for shelf in (self._versions, self._checkpoints, self._compactions):
            if scrub:
                shelf.files = {}
            shelf.refresh()
        if self._versions.files:
            with suppress(Unavailable):  # a full disk is no reason to leave it full
                self._published.point_at(max(self._versions.files))
        listed = (file for folder in _DATA_FOLDERS for file in store.list(folder))
        files = {file.name: file for file in listed if _OURS.fullmatch(file.name)}
        self._sound = {file: ok for file, ok in self._sound.items() if file.name in files}
        if scrub:
            self._sound.clear()
        whole_versions = self._whole(self._versions, files)
        whole_checkpoints = self._whole(self._checkpoints, files)

        grace = now - min(_READERS_GRACE, self._keep_recent)
        keep_versions = self._versions_to_keep(whole_versions, now) | self._published.pins()
        keep_checkpoints = self._checkpoints.recent(grace) & whole_checkpoints
        keep_compactions = self._compactions.recent(grace)
        log_is_whole = keep_compactions <= self._whole(self._compactions, files)
        if not log_is_whole:
            # Any part or segment may be the only good copy of some posts, so all of them stay.
            keep_compactions = set(self._compactions.documents)
            files = {name: file for name, file in files.items() if not name.startswith("parts/")}

        needed: set[str] = set()
        dropped: set[str] = set()
        healthy = all(
            not shelf.documents or max(shelf.documents) in whole
            for shelf, whole in (
                (self._versions, whole_versions),
                (self._checkpoints, whole_checkpoints),
            )
        )
        for each, keep in (
            (self._versions, keep_versions),
            (self._checkpoints, keep_checkpoints),
            (self._compactions, keep_compactions),
        ):
            keep |= set(list(each.documents)[-1:])  # its number must never be used again
            needed |= each.named(keep)
            dropped |= each.named(each.documents.keys() - keep)
            for number in sorted(each.documents.keys() - keep):
                store.delete(each.series.name(number))
        for name, file in list(files.items()):
            if name not in needed and (name in dropped or file.modified < now - _ORPHAN_AGE):
                store.delete(files.pop(name).name)
        folded = keep_compactions if log_is_whole else set()
        left = [*files.values(), *self._sweep_segments(folded, grace)]
        return Swept(sum(file.size for file in left), healthy)

    def _whole(self, shelf: _Shelf[_T], files: dict[str, Listed]) -> set[int]:
        return {
            number
            for number, document in shelf.documents.items()
            if document and all(self._is_sound(ref, files.get(ref.name)) for ref in document.files)
        }

    def _is_sound(self, ref: FileRef, file: Listed | None) -> bool:
        if file is None or file.size != ref.size:
            return False
        if file not in self._sound:
            try:
                # S3 checks what it holds, and a download would cost far more than a local read.
                self._sound[file] = self._store.remote or self._store.glance(ref) is not None
            except Damaged:
                return False  # not remembered, as a copy from a backup may have its size and time
        return self._sound[file]

    def _versions_to_keep(self, whole: set[int], now: float) -> set[int]:
        last_of_basis: dict[str, int] = {}
        for number in sorted(whole, reverse=True):
            manifest: Manifest | None = self._versions.documents[number]
            if manifest and now - manifest.created.timestamp() < _DAY:
                last_of_basis.setdefault(manifest.basis.file.name, number)
        keep = self._versions.recent(now - self._keep_recent) & whole
        return (
            keep
            | set(list(last_of_basis.values())[: self._keep_bases + 1])
            | set(sorted(whole)[-1:])
        )

    def _sweep_segments(self, compactions: set[int], grace: float) -> list[Listed]:
        segments = self._store.list("segments")
        oldest = self._compactions.documents[min(compactions)] if compactions else None
        if oldest is None or self._compactions.files[min(compactions)].modified > grace:
            return segments
        left, compacted = [], Position.parse(oldest.position)
        for file in segments:
            start = segment_start(file.name)
            if start is not None and start < compacted:
                self._store.delete(file.name)
            else:
                left.append(file)
        return left
