"""One rebuild or compaction from start to end, in a thread, while deltas keep flowing."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

import msgspec

from streamcb.inbox.connection import redis_errors
from streamcb.inbox.stream import Stream
from streamcb.storage.checkpoints import Checkpoints
from streamcb.storage.store import Store
from streamcb_workers.build.edition import Edition
from streamcb_workers.build.state import State
from streamcb_workers.jobs import Jobs, wake_builder
from streamcb_workers.rebuild.task import Outcome, SlowTask, outcome_key

_T = TypeVar("_T")
_POLL = 0.05
_POLLS_PER_CHECK = 20
_MOST_TRIES = 3


class Finished(NamedTuple):
    outcome: Outcome
    edition: Edition | None


def in_background(work: Callable[[], _T], then: Callable[[], None]) -> Future[_T]:
    future: Future[_T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)
        then()

    threading.Thread(target=run, daemon=True).start()
    return future


class SlowJobs:
    def __init__(self, store: Store, stream: Stream, state: State) -> None:
        self._store, self._stream, self._state = store, stream, state
        self._jobs = Jobs(stream, "rebuild", SlowTask)
        self._jobs.clear()
        self.abandoned = threading.Event()

    def start(
        self, *, rebuild: bool, erase: bool = False, force: bool = False, last: bool = False
    ) -> Future[Finished]:
        """Checkpoint the corpus as it is now, and have a worker rebuild or compact from that.

        After the `last` rebuild, no deltas are expected.
        """
        store, state = self._store, self._state
        corpus, position, stamp, recipe = state.corpus, state.position, state.stamp, state.recipe
        reusable = state.checkpoint and state.checkpoint.position == str(position) and not rebuild
        saved, arrays = (state.checkpoint, None) if reusable else (None, corpus.snapshot())

        def work() -> Finished:
            nonlocal arrays
            checkpoint = saved
            if arrays is not None:
                checkpoint = Checkpoints(store).save(arrays(), position, recipe, corpus.thesaurus)
                state.checkpoint, arrays = checkpoint, None
            assert checkpoint is not None
            task = SlowTask(os.urandom(8).hex(), checkpoint, recipe, rebuild, erase, force)
            outcome = self._run(task)
            edition = None
            if built := outcome.built:
                edition = Edition(store, corpus, recipe, built.basis, [built.layer], stamp)
                if not last:
                    edition.warm()
            return Finished(outcome, edition)

        return in_background(work, self.wake)

    def wake(self) -> None:
        wake_builder(self._stream)

    @redis_errors()
    def _run(self, task: SlowTask) -> Outcome:
        for _ in range(_MOST_TRIES):
            job, polls = self._jobs.enqueue(task), 0
            while (polls := polls + 1) % _POLLS_PER_CHECK or not self._jobs.lost([job]):
                if self.abandoned.wait(_POLL):
                    return Outcome(error="the builder stood down")
                if reply := self._stream.redis.getdel(self._stream.key(outcome_key(task.ticket))):
                    return msgspec.json.decode(reply, type=Outcome)
        return Outcome(error="its worker keeps dying; check that the host has memory to spare")
