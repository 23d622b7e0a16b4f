"""Spreads array work over the cores. numpy, scipy and Arrow do most of it without the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy  # noqa: F401 (so that the controller finds its BLAS)
from threadpoolctl import ThreadpoolController

_In = TypeVar("_In")
_Out = TypeVar("_Out")
_MOST_THREADS = 4
# Made once, since listing the loaded libraries can deadlock with another thread's import.
_LIBRARIES = ThreadpoolController()


def in_threads(work: Callable[[_In], _Out], steps: Sequence[_In]) -> Iterator[_Out]:
    """`map`, working only a few steps ahead of the caller, which bounds the memory."""
    if len(steps) < 2:
        yield from map(work, steps)
        return
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    running: deque[Future[_Out]] = deque()
    # BLAS's own threads spin after each call, on the cores that ours need.
    with _LIBRARIES.limit(limits=1), ThreadPoolExecutor(threads) as pool:
        for step in steps:
            running.append(pool.submit(work, step))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
