"""One builder's time as the leader. It starts from the store alone, and may end at any point."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from streamcb.errors import Damaged, StreamcbError
from streamcb.inbox.connection import redis_errors
from streamcb.inbox.dead import DeadLetters
from streamcb.inbox.stream import Stream
from streamcb.launch import Launch
from streamcb.letters import DeadLetter
from streamcb.model.ledger import NO_MARK, mark_of
from streamcb.storage.names import segment_name
from streamcb.storage.segments import Segment
from streamcb.storage.site import settle_site
from streamcb.storage.store import Store
from streamcb_workers import totals
from streamcb_workers.build.cutter import Cutter
from streamcb_workers.build.publisher import Publisher
from streamcb_workers.build.report import Report, segment_totals
from streamcb_workers.build.state import State
from streamcb_workers.build.upkeep import Upkeep
from streamcb_workers.presence import Lease
from streamcb_workers.status import Board

_log = logging.getLogger(__name__)
_TICK = 1.0  # seconds between checks for lost jobs and for others' versions
_LONGEST_COUNT = 0.5  # seconds of counting before the other duties get a turn
_BEHIND_REST = 5  # under a backlog, a delta is followed by this many times its cost in counting
_MOST_GARBAGE = 2_000_000  # tokens of deleted text that are not worth a reload


class Term:
    def __init__(self, launch: Launch, store: Store, stream: Stream, lease: Lease) -> None:
        self._launch, self._store, self._stream, self._lease = launch, store, stream, lease
        self._settings, self._dead = launch.settings.building, DeadLetters(stream)
        site = settle_site(store, launch.recipe)
        self._trimmed = stream.trimmed(site.id)
        self._state = state = State(store, site.recipe)
        self._replay()
        self._publisher = Publisher(store, site.id, state)
        stream.bind(site.id, state.position)
        stream.set_limit(self._settings.backlog_limit)
        self._trimmed = stream.trimmed(site.id)
        interval = self._settings.publish_interval
        self._cutter = Cutter(stream, site.recipe.analyser, state.position, interval)
        self._upkeep = Upkeep(self._settings, store, stream, state, self._publisher)
        self._report = Report(stream, state, self._publisher, self._upkeep)
        self._woken = b"0-0"
        Board(stream).set_fault(None)

    def _replay(self) -> None:
        state = self._state
        try:
            for segment in state.log.read(state.position):
                self._count(segment, None)
        except Damaged:
            if state.position != self._trimmed or not self._discard_damaged():
                raise
        if self._trimmed and self._trimmed > state.position:
            raise Damaged(
                f"{segment_name(state.position)} is missing, and Redis no longer has its events; "
                "restore it, or if the whole store is from a backup, start with an empty Redis"
            )
        if self._trimmed and self._trimmed < state.position:  # Redis is from an older backup
            self._stream.advance(self._trimmed, state.position, {}, {})

    def _discard_damaged(self) -> bool:
        """Delete the next segment if it is damaged and the stream still holds its events."""
        position = self._state.position
        try:
            self._state.log.next(position)
        except Damaged:
            if self._stream.reaches_past(position):
                _log.warning("analysing a range again", exc_info=True)
                self._store.delete(segment_name(position))
                return True
        return False

    def _count(self, segment: Segment, publisher: Publisher | None) -> None:
        started, outcomes = time.monotonic(), self._state.apply(segment)
        if segment.after == self._trimmed and not segment.compacted:
            amounts = segment_totals(segment, outcomes, self._state, publisher)
            amounts |= totals.stage("count", time.monotonic() - started)
            self._store.sync("segments")  # its writer may not have got that far
            self._stream.advance(segment.after, segment.last, amounts, self._letters(segment))
            self._trimmed = segment.last

    def _letters(self, segment: Segment) -> dict[str, bytes]:
        """New dead letters, and blanks for those that a later event has overtaken."""
        changes = segment.changes
        dead = [letter for letter in segment.dead if not self._came_late(letter)]
        letters = {letter.key: letter for letter in [*self._dead.of(changes.ids), *dead]}
        result = {letter.key: msgspec.json.encode(letter) for letter in dead}
        for row, post in enumerate(changes.ids if letters else []):
            letter = letters.get(f"post:{post}")
            if letter and row >= (letter.row if letter in segment.dead else 0):
                mark = changes.marks[row]
                if mark == NO_MARK or mark >= mark_of(letter.rev, False):
                    result[letter.key] = b""
        return result

    def _came_late(self, letter: DeadLetter) -> bool:
        """Its replay could never win, and it might keep the text of a deleted post."""
        ledger = self._state.corpus.ledger
        if letter.rev is None or letter.id not in ledger.slots:
            return False
        return bool(ledger.marks.array[ledger.slots[letter.id]] >= mark_of(letter.rev, False))

    def run(self, each_tick: Callable[[], None]) -> bool:
        """True when all is done, which happens only under --once."""
        ticked = time.monotonic()
        try:
            while self._lease.held:
                more = self._absorb()
                self._cutter.cut()
                if self._launch.once:
                    if self._finish():
                        return True
                else:
                    self._upkeep.step()
                    if self._delta_due_in() <= 0:
                        self._publish_delta()
                self._report.post()
                if time.monotonic() - ticked >= _TICK:
                    ticked = time.monotonic()
                    self._cutter.revive(lambda after: self._store.exists(segment_name(after)))
                    self._publisher.notice_others()
                    each_tick()
                    if self._should_reload() or self._out_of_step():
                        break
                self._wait(0 if more else min(_TICK, self._cutter.due_in(), self._delta_due_in()))
            return False
        finally:
            self._upkeep.close()

    def _absorb(self) -> bool:
        """Count the segments that have arrived. True if more may be waiting."""
        deadline = time.monotonic() + _LONGEST_COUNT
        while self._cutter.busy and (segment := self._state.log.next(self._state.position)):
            self._count(segment, self._publisher)
            self._cutter.reached(segment.last)
            self._report.counted(segment)
            self._upkeep.compactions.segments += 1
            if time.monotonic() > deadline:
                return True
        return False

    def _delta_due_in(self) -> float:
        publisher = self._publisher
        if self._launch.once or not (publisher.behind and publisher.edition):
            return float("inf")
        # Half the interval, since the cutter already spaces segments by a whole one.
        rest = self._settings.publish_interval / 2
        if self._cutter.behind:
            rest = max(rest, _BEHIND_REST * publisher.seconds)
        return publisher.finished_at + rest - time.monotonic()

    def _publish_delta(self) -> None:
        if self._lease.held and self._publisher.publish():
            totals.add(self._stream, totals.stage("publish", self._publisher.seconds))

    def _finish(self) -> bool:
        upkeep = self._upkeep
        if not upkeep.rebuilds.eager:
            if not Path(self._launch.finish_file).exists() or self._stream.backlog()[0]:
                return False
            upkeep.rebuilds.eager = True
        upkeep.step()
        if error := upkeep.rebuilds.error or upkeep.compactions.error:
            raise StreamcbError(error)
        if upkeep.busy or upkeep.sweeping:
            return False
        if self._publisher.behind:
            self._publish_delta()
        self._report.post()
        return True

    def _out_of_step(self) -> bool:
        """Whether another builder has moved the stream on, or Redis has lost its latest writes."""
        return self._stream.trimmed(self._publisher.site) != self._trimmed

    def _should_reload(self) -> bool:
        """Deleted text stays in memory until the state is loaded from a checkpoint again."""
        state = self._state
        garbage = len(state.corpus.sentences.ids) - state.corpus.tokens
        worth_it = garbage > max(state.corpus.tokens, _MOST_GARBAGE) and not self._upkeep.busy
        return worth_it and state.checkpoint is not state.loaded

    @redis_errors()
    def _wait(self, seconds: float) -> None:
        """Until an event or a worker's result arrives."""
        streams = {self._stream.key("wake"): self._woken}
        if not self._cutter.waiting:
            streams[self._stream.name] = str(self._cutter.cursor).encode()
        block = max(int(seconds * 1000), 1) if seconds > 0 else None
        for name, entries in self._stream.redis.xread(streams, count=1, block=block):
            if name.decode() == self._stream.name:
                self._cutter.waiting = True
            else:
                self._woken = entries[-1][0]
