"""Spreads array work over the cores. numpy, scipy and Arrow do most of it without the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

_In, _Out = TypeVar("_In"), TypeVar("_Out")
_MOST_THREADS = 4


def in_threads(work: Callable[[_In], _Out], steps: Sequence[_In]) -> Iterator[_Out]:
    """`map`, working only a few steps ahead of the caller, which bounds the memory."""
    if len(steps) < 2:
        yield from map(work, steps)
        return
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    running: deque[Future[_Out]] = deque()
    # BLAS's own threads spin after each call, on the cores that ours need.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for step in steps:
            running.append(pool.submit(work, step))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
