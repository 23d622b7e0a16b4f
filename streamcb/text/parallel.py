"""Analyses many texts on every core. MeCab holds the GIL, so that takes processes."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from streamcb.errors import Unavailable
from streamcb.text.analyser import analyser_for
from streamcb.text.settings import AnalyserSettings
from streamcb.text.tokens import Tokens, join

_TEXTS_AT_ONCE = 4_000
_CHARS_PER_PROCESS = 2_000_000  # fewer would not repay starting it
_MOST_PROCESSES = 8


def analyse_in_processes(texts: list[str], settings: AnalyserSettings) -> Tokens:
    """The texts must be normalised. The main module must be safe to import, as for any pool."""
    steps = [texts[at : at + _TEXTS_AT_ONCE] for at in range(0, len(texts) + 1, _TEXTS_AT_ONCE)]
    worth = sum(map(len, texts)) // _CHARS_PER_PROCESS
    processes, work = min(worth, os.cpu_count() or 1, _MOST_PROCESSES), partial(_analyse, settings)
    if processes < 2:
        return join(map(work, steps))
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, spawn, _follow_parent) as pool:
        try:
            return join(pool.map(work, steps))
        except BrokenProcessPool:
            raise Unavailable("a tokeniser died; check that the host has memory to spare") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _analyse(settings: AnalyserSettings, texts: list[str]) -> Tokens:
    return analyser_for(settings).analyse(texts, normalised=True)


def _follow_parent() -> None:
    """Ctrl-C is the parent's business. If that is killed, the pool would wait for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
