"""Cuts the stream into ranges, and keeps a job alive for each until its segment is read."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from streamcb.inbox.stream import Range, Stream
from streamcb.position import Position
from streamcb.text.settings import AnalyserSettings
from streamcb_workers.analyse.task import Analyse
from streamcb_workers.jobs import Jobs

_log = logging.getLogger(__name__)
_RANGE_EVENTS = 8_000
_RANGE_BYTES = 2_000_000
_MOST_RANGES = 64  # in flight, and so the most analysers that can be busy at once
_MOST_BEFORE_PARTIAL = 3  # behind so many, events may as well gather into a full range


@dataclass
class _Pending:
    task: Analyse
    job: str


class Cutter:
    def __init__(
        self, stream: Stream, analyser: AnalyserSettings, head: Position, interval: float
    ) -> None:
        self._stream, self._analyser, self._interval = stream, analyser, interval
        self._jobs = Jobs(stream, "analyse", Analyse)
        self._jobs.clear()
        self._pending: deque[_Pending] = deque()
        self._partial_at = 0.0
        self._measured: Range | None = None
        self.cursor = head  # everything up to here is in some range
        self.waiting = True  # there may be events past the cursor

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    @property
    def behind(self) -> bool:
        return len(self._pending) > _MOST_BEFORE_PARTIAL

    def due_in(self) -> float:
        """Seconds until `cut` has something to do, unless a segment arrives first."""
        if self.waiting and len(self._pending) < _MOST_BEFORE_PARTIAL:
            return self._partial_at + self._interval - time.monotonic()
        return self._interval if self.waiting else float("inf")

    def cut(self) -> None:
        while self.waiting and len(self._pending) < _MOST_RANGES:
            found = self._measured = self._next_range()
            if found and not found.full:
                if len(self._pending) >= _MOST_BEFORE_PARTIAL or self.due_in() > 0:
                    return
                self._partial_at = time.monotonic()
            if found:
                task = Analyse(str(found.after), str(found.last), self._analyser)
                self._pending.append(_Pending(task, self._jobs.enqueue(task)))
                self.cursor = found.last
            self.waiting = bool(found and found.full)

    def _next_range(self) -> Range | None:
        """Redis reads a range to measure it, so one that has not grown is not measured again."""
        old = self._measured
        if old and old.after == self.cursor and not self._stream.reaches_past(old.last):
            return old
        return self._stream.cut(self.cursor, _RANGE_EVENTS, _RANGE_BYTES)

    def reached(self, head: Position) -> None:
        """The chain has grown to here, perhaps by a range that an earlier builder cut."""
        if self._pending and self._pending[0].task.last == str(head):
            self._pending.popleft()
        else:
            self._pending.clear()
            self._jobs.clear()
            self.cursor, self.waiting = head, True

    def revive(self, done: Callable[[Position], bool]) -> None:
        """Enqueue again each range whose job has gone without leaving a segment."""
        lost = self._jobs.lost(pending.job for pending in self._pending) if self._pending else set()
        for pending in reversed(self._pending):
            if pending.job in lost and not done(Position.parse(pending.task.after)):
                _log.warning(
                    "a segment is late; enqueuing it again", extra={"after": pending.task.after}
                )
                pending.job = self._jobs.enqueue(pending.task, first=True)
