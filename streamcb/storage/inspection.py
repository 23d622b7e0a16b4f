"""One pass over a store that checks every file, and holds on to what a recount will need."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from streamcb.errors import Damaged, NotFound, Unavailable
from streamcb.position import START, Position
from streamcb.storage import segments
from streamcb.storage.checkpoints import Checkpoints
from streamcb.storage.formats import Series, unseal
from streamcb.storage.log import Log
from streamcb.storage.names import MIRROR_LOCK, segment_name, segment_start
from streamcb.storage.site import Site
from streamcb.storage.store import Data, FileRef, Listed, Store
from streamcb.storage.versions import Versions

_T = TypeVar("_T")


class Problem(msgspec.Struct, frozen=True, order=True):
    file: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


class Held(Store):
    """Files already read, which a running service can therefore neither change nor clear away."""

    def __init__(self, where: str) -> None:
        self.where = where
        self.files: dict[str, Data] = {}

    def get(self, name: str) -> Data:
        if name not in self.files:
            raise NotFound(f"{name} is not in {self.where}")
        return self.files[name]

    def exists(self, name: str) -> bool:
        return name in self.files

    def list(self, folder: str) -> list[Listed]:
        inside = sorted(name for name in self.files if name.startswith(f"{folder}/"))
        return [Listed(name, len(self.files[name]), 0.0) for name in inside]

    def put(self, name: str, pieces: Sequence[Data], *, replace: bool = False) -> None:
        raise Unavailable("a verification only reads")

    def delete(self, name: str) -> None:
        raise Unavailable("a verification only reads")


class Inspection:
    """`held` has the site, the segments, and the newest document of each series if it is whole."""

    def __init__(self, store: Store) -> None:
        self.held, self.problems = Held(store.where), set[Problem]()
        self.checked: set[str] = set()
        self.log_is_whole = True
        self.gap = False  # some segments lie beyond the end of the chain
        self._store = store
        self._sound: dict[FileRef, bool] = {}

        self.site = self._document("site.json", Site)
        self._document("latest.json", dict)
        for file in [*store.list("thesauri"), *store.list("pins")]:
            self._document(file.name, dict)
        # In this order, each thing read reaches at least as far as those that it rests on.
        compactions = Log(store).compactions
        compaction = self._series(compactions)
        self.log_is_whole = bool(compaction) or not compactions.numbers()
        self.checkpoint = self._series(Checkpoints(store))
        self.version = self._series(Versions(store))
        self.start = Position.parse(compaction.position) if compaction else START
        siteless = not self.site and not store.exists("site.json")
        self.mirror = siteless and bool(self.checked) and store.exists(MIRROR_LOCK)
        self.end = START if self.mirror else self._chain()

        if siteless and not self.mirror:
            if not self.checked:
                raise NotFound(f"{store.where} holds no streamcb data; check the location")
            self.problems.add(Problem("site.json", "is missing"))

    @contextmanager
    def _checking(self, name: str) -> Iterator[None]:
        try:
            yield
        except NotFound:  # cleared away since the listing
            return
        except Damaged as error:
            self.problems.add(Problem(name, str(error).removeprefix(f"{name} ").split(";")[0]))
        self.checked.add(name)

    def _document(self, name: str, kind: type[_T]) -> _T | None:
        with self._checking(name):
            document = unseal(data := self._store.get(name), kind, name)
            self.held.files[name] = data
            return document
        return None

    def _series(self, series: Series[_T]) -> _T | None:
        """Check every document with its files. Returns the newest, if it is whole."""
        newest = None
        for age, number in enumerate(reversed(series.numbers())):
            name = series.name(number)
            document: Any = self._document(name, series.kind)
            sound = [self._file(ref, name, not age) for ref in document.files] if document else [0]
            if all(sound) and not age:
                newest = document
            else:
                self.held.files.pop(name, None)
        return newest

    def _file(self, ref: FileRef, owner: str, hold: bool) -> bool:
        if ref not in self._sound:
            self._sound[ref] = False
            with self._checking(ref.name):
                try:
                    data = self._store.load(ref)
                except Damaged:
                    self._store.get(owner)  # retention removes a document before its files
                    raise
                self._sound[ref] = True
                if hold:
                    self.held.files[ref.name] = data
        return self._sound[ref]

    def _chain(self) -> Position:
        """Check every segment, and return where the chain ends."""
        links: dict[Position, Position] = {}
        for file in self._store.list("segments"):
            if (after := segment_start(file.name)) is not None:
                with self._checking(file.name):
                    data = self._store.get(file.name)
                    links[after] = segments.end_of(data, after)
                    self.held.files[file.name] = data
        end = self.start
        while end in links:
            end = links[end]
        self.gap = any(after > end for after in links)
        # Segments may lie beyond a range that is still being analysed, so only what has been
        # counted shows that one is missing.
        counted = [Position.parse(d.position) for d in (self.checkpoint, self.version) if d]
        if self.log_is_whole and segment_name(end) in self.checked:
            self.log_is_whole = False
        elif self.log_is_whole and max(counted, default=START) > end:
            self.log_is_whole = False
            self.problems.add(Problem(segment_name(end), "is missing from the chain of segments"))
        return end
