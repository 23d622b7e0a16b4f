"""Decides what the next version is, and commits it."""

import logging
import time
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from streamcb.errors import Conflict, Damaged, NotFound, Unavailable
from streamcb.model.basis import Origin, count_origins
from streamcb.position import Position
from streamcb.storage.store import Store
from streamcb.storage.versions import Manifest, Versions
from streamcb_workers.build.edition import Edition
from streamcb_workers.build.state import State

_log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, store: Store, site: str, state: State) -> None:
        self._store, self._versions, self.site, self._state = store, Versions(store), site, state
        self.latest: Manifest | None = None
        self.edition: Edition | None = None  # None until a rebuild gives one that suits
        self.finished_at = 0.0
        self.seconds = 0.0  # that the last delta took
        self._attach()

    def _attach(self) -> None:
        """Carry on from the newest version in the store, whoever wrote it."""
        state, self.edition = self._state, None
        self._number = self._versions.highest(max(self._versions.numbers(), default=0))
        self._shown = np.zeros(0, bool)
        self._published: tuple[int, int] | None = None
        try:
            latest = self.latest = self._versions.latest()
        except NotFound:
            return
        position = Position.parse(latest.position)
        if position > state.position:
            if next(state.log.read(state.position), None):
                raise Unavailable("another builder has published ahead of this one")
            raise Damaged(
                f"version {latest.version} reaches {position}, but the segments end at "
                f"{state.position}; restore the missing files from a backup"
            )
        if latest.recipe != state.recipe or self.held:
            return
        try:
            stamp = state.stamp_at(position)
            edition = Edition(
                self._store, state.corpus, state.recipe, latest.basis, latest.layers, stamp
            )
        except Damaged:
            _log.warning("the newest version is damaged; rebuilding", exc_info=True)
            return
        edition.warm()
        state.corpus.track([*state.corpus.counts.columns, *edition.columns])
        self.edition, self._shown = edition, edition.origins != Origin.NONE
        if position == state.position and latest.version == self._number:
            self._published = self._content

    @property
    def held(self) -> bool:
        return self.latest is not None and self.latest.restores is not None

    @property
    def _content(self) -> tuple[int, int]:
        return self._state.corpus.churn, self._state.corpus.posts

    @property
    def behind(self) -> bool:
        """Whether the corpus has changed in a way that the newest version does not show."""
        return self._published != self._content

    def notice_others(self) -> None:
        """A rollback or a release is a version that someone else has published."""
        name, exists = self._versions.name, self._store.exists
        if exists(name(self._number + 1)) or (self._number and not exists(name(self._number))):
            self._attach()

    def publish(self, new: Edition | None = None) -> bool:
        """A delta, or a full version of a new edition. False if someone else came first."""
        edition, state, started = new or self.edition, self._state, time.monotonic()
        if edition is None or self.held:
            return False
        try:
            edition.refresh(state.stamp)
            manifest = self._manifest(edition, "full" if new else "delta")
            # Our number may have been used and cleared away while this process was paused.
            if self._versions.highest(self._number) != self._number:
                raise Conflict
            self._versions.publish(manifest)
        except (Conflict, Damaged):
            self._attach()
            return False
        self.edition, self.latest, self._number = edition, manifest, manifest.version
        self._shown, self._published = edition.origins != Origin.NONE, self._content
        self.finished_at = time.monotonic()
        self.seconds = self.finished_at - started
        extra = {"version": manifest.version, "posts": manifest.posts, "words": manifest.words}
        _log.log(
            logging.INFO if new else logging.DEBUG,
            f"published a {manifest.kind} version",
            extra=extra,
        )
        return True

    def _manifest(self, edition: Edition, kind: Literal["full", "delta"]) -> Manifest:
        state, shown = self._state, edition.origins != Origin.NONE
        words = int(np.count_nonzero(shown))
        stayed = int(np.count_nonzero(shown[: len(self._shown)] & self._shown))
        return Manifest(
            version=self._number + 1,
            kind=kind,
            created=datetime.now(UTC),
            site=self.site,
            position=str(state.position),
            posts=state.corpus.posts,
            tokens=state.corpus.tokens,
            words=words,
            origins=count_origins(edition.origins[shown]),
            added=words - stayed,
            removed=int(np.count_nonzero(self._shown)) - stayed,
            recipe=state.recipe,
            basis=edition.basis,
            layers=edition.layers,
            merges=edition.merges,
        )
