"""When to rebuild, compact and clear away, and what to do with the results."""

import logging
import time
from abc import ABC, abstractmethod
from concurrent.futures import Future
from contextlib import suppress

from streamcb.errors import Damaged
from streamcb.inbox.stream import Stream
from streamcb.overview import RebuildStatus
from streamcb.position import START, Position
from streamcb.settings import Building
from streamcb.storage.retention import Retention, Swept
from streamcb.storage.site import Site, repair_site
from streamcb.storage.store import Store
from streamcb_workers import logs, totals
from streamcb_workers.build.publisher import Publisher
from streamcb_workers.build.slow import Finished, SlowJobs, in_background
from streamcb_workers.build.state import State
from streamcb_workers.presence import OUTAGES
from streamcb_workers.rebuild.task import Outcome
from streamcb_workers.status import Board

_log = logging.getLogger(__name__)
_LEAST_GAP = 2.0  # seconds between rebuilds that growth brings forward
_FIRST_RETRY, _LONGEST_RETRY = 1.0, 60.0


class Chore(ABC):
    """A kind of slow job. After a failure it waits longer each time."""

    name: str
    error: str | None = None
    _retry_at, _retry_gap = 0.0, _FIRST_RETRY

    @abstractmethod
    def wanted(self) -> bool: ...

    @abstractmethod
    def start(self, jobs: SlowJobs) -> Future[Finished]: ...

    @abstractmethod
    def take(self, finished: Finished) -> None: ...

    def due(self) -> bool:
        return time.monotonic() >= self._retry_at and self.wanted()

    def end(self, finished: Finished) -> None:
        self.error = finished.outcome.error
        self._retry_at = time.monotonic() + self._retry_gap if self.error else 0.0
        self._retry_gap = min(2 * self._retry_gap, _LONGEST_RETRY) if self.error else _FIRST_RETRY
        self.take(finished)


class Rebuilds(Chore):
    name = "rebuild"

    def __init__(
        self, settings: Building, board: Board, state: State, publisher: Publisher
    ) -> None:
        self._settings, self._board, self._state, self._publisher = (
            settings,
            board,
            state,
            publisher,
        )
        previous, _ = board.read()
        self.status = previous.rebuild if previous else RebuildStatus()
        self.status.running = False
        self.served = board.rebuilds()[1]
        self.eager = False  # any change is reason enough
        self.damage = False  # something derived needs replacing
        self._refused = False  # by the gate, so that trying again at once would be pointless

        # What the last rebuild saw, whether or not the gate let it through.
        basis = publisher.latest.basis if publisher.latest else None
        current = basis and basis.position == str(state.position)
        self._time, self._tokens = (basis.created.timestamp(), basis.tokens) if basis else (0.0, 0)
        self._churn = state.corpus.churn if current else 0
        self._missed = bool(basis and state.stamp_at(Position.parse(basis.position)) < 0)
        self._starting = self.served, self._churn, self._tokens

    def wanted(self) -> bool:
        corpus, age = self._state.corpus, time.time() - self._time
        if self._publisher.held:
            return False
        if self._board.rebuilds()[0] > self.served:
            return True
        if (self.damage or self._publisher.edition is None) and not self._refused:
            return True
        if corpus.churn == self._churn and not self._missed:
            return False
        changed = max(corpus.churn - self._churn, abs(corpus.tokens - self._tokens))
        grown = changed > self._settings.rebuild_growth * self._tokens
        rested = age >= max(_LEAST_GAP, 2 * (self.status.seconds or 0))
        return self.eager or age >= self._settings.rebuild_interval or (grown and rested)

    def start(self, jobs: SlowJobs) -> Future[Finished]:
        edition, corpus = self._publisher.edition, self._state.corpus
        # New words are still projected through the old columns until the new basis is in use.
        corpus.track([*corpus.wanted_columns(), *(edition.columns if edition else [])])
        self._starting = self._board.rebuilds()[0], corpus.churn, corpus.tokens
        self.status.running = True
        force = self.served < self._board.forced() <= self._starting[0]
        return jobs.start(rebuild=True, force=force, last=self.eager)

    def take(self, finished: Finished) -> None:
        outcome, edition = finished
        self.status = RebuildStatus(
            False, outcome.seconds, outcome.peak_bytes, outcome.held, outcome.error
        )
        if outcome.error:
            self.served = self._starting[0]
        elif outcome.held or self._publisher.publish(edition):
            self.served, self._churn, self._tokens = self._starting
            self._time, self._refused = time.time(), bool(outcome.held)
            self._missed = self.damage = False
        if outcome.held:
            _log.error("a new basis is held back", extra={"reason": outcome.held})


class Compactions(Chore):
    name = "compact"

    def __init__(self, settings: Building, store: Store, stream: Stream, state: State) -> None:
        self._settings, self._stream, self._state = settings, stream, state
        self._rewrite_at = 0.0
        listed = store.list("segments")
        self.segments, self._erased = len(listed), START
        since = min((file.modified for file in listed), default=time.time())
        with suppress(Damaged):  # the next compaction then fails, and names the file
            if compaction := state.log.compactions.last()[1]:
                self._erased = Position.parse(compaction.erased)
                since = min(self._erased.ms / 1000, time.time())
        self._erase_at = since + settings.compact_interval
        self._starting = False, 0, START

    def _erasure_due(self) -> bool:
        return time.time() >= self._erase_at and self._erased < self._state.position

    def wanted(self) -> bool:
        return self._erasure_due() or self.segments >= self._settings.compact_segments

    def start(self, jobs: SlowJobs) -> Future[Finished]:
        self._starting = self._erasure_due(), self.segments, self._state.position
        return jobs.start(rebuild=False, erase=self._starting[0])

    def take(self, finished: Finished) -> None:
        erased, segments, position = self._starting
        if finished.outcome.error:
            self._state.checkpoint = None
            return
        self.segments -= segments
        if erased:
            self._erased, self._erase_at = position, time.time() + self._settings.compact_interval

    def erase_from_redis(self) -> None:
        """Redis notes what is done, so a crash or a refusal only puts this off."""
        if self._erased > START and time.monotonic() >= self._rewrite_at:
            try:
                self._stream.rewrite_log(self._erased)
            except OUTAGES:
                # A managed host may refuse for ever, and must not fill our log.
                self._rewrite_at = time.monotonic() + self._settings.compact_interval / 12
                _log.warning(
                    "Redis did not rewrite its log, which may hold deleted text", exc_info=True
                )


class Upkeep:
    def __init__(
        self, settings: Building, store: Store, stream: Stream, state: State, publisher: Publisher
    ) -> None:
        self._store, self._site = store, Site(publisher.site, state.recipe)
        self.rebuilds = Rebuilds(settings, Board(stream), state, publisher)
        self.compactions = Compactions(settings, store, stream, state)
        self.store_bytes: int | None = None
        self._stream, self._state = stream, state
        self._jobs = SlowJobs(store, stream, state)
        self._turns: list[Chore] = [self.rebuilds, self.compactions]
        self._running: Future[Finished] | None = None  # the job of the last in `_turns`
        self._retention = Retention(store, settings.keep_recent, settings.keep_bases)
        self._sweep_gap = min(60.0 if store.remote else 5.0, max(settings.keep_recent, 0.5))
        self._sweeping: Future[Swept] | None = None
        self._sweep_at, self._sweep_is_current = 0.0, False

    def close(self) -> None:
        self._jobs.abandoned.set()

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def sweeping(self) -> bool:
        return self._sweeping is not None

    def step(self) -> None:
        """Collect what has ended, and start what is due."""
        if self._running and self._running.done():
            self._collect(self._turns[-1], self._running)
        self._sweep()
        if not self._running and self._state.position > START:
            for chore in self._turns:
                if chore.due():
                    self._turns.sort(key=lambda other: other is chore)  # so neither is starved
                    self._running = chore.start(self._jobs)
                    break

    def _collect(self, chore: Chore, job: Future[Finished]) -> None:
        self._running, self._sweep_is_current = None, False
        try:
            finished = job.result()
        except Exception as error:
            _log.exception("a slow job failed", extra={"job": chore.name})
            finished = Finished(Outcome(error=logs.describe(error)), None)
        totals.add(self._stream, totals.stage(chore.name, finished.outcome.seconds))
        chore.end(finished)

    def _clear_away(self) -> Swept:
        self.compactions.erase_from_redis()
        swept = self._retention.sweep()  # first, since it frees the room that a write needs
        repair_site(self._store, self._site)
        return swept

    def _sweep(self) -> None:
        if self._sweeping and self._sweeping.done():
            sweeping, self._sweeping = self._sweeping, None
            try:
                swept = sweeping.result()
            except OUTAGES:
                _log.warning("could not clear old files away", exc_info=True)
            else:
                self.store_bytes = swept.size
                self.rebuilds.damage |= self._sweep_is_current and not swept.healthy
        if self._sweeping is None and time.monotonic() >= self._sweep_at:
            self._sweep_at, self._sweep_is_current = time.monotonic() + self._sweep_gap, True
            self._sweeping = in_background(self._clear_away, self._jobs.wake)
