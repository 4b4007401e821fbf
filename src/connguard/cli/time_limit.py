"""One limit on the time of a whole scan."""

import _thread
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from connguard.files.tree import Tree
from connguard.model import limits
from connguard.model.findings import excluding, gap
from connguard.model.request import Request
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.report.content import Content
from connguard.report.text import View

_ALARM = getattr(signal, "SIGALRM", signal.SIGABRT)  # only ever simulated, so any that can have a handler will do


class _OutOfTime(BaseException):
    """No reader may take it for a fault of the file at hand."""


def in_time(work: Callable[[Request], Content], tree: Tree, request: Request, view: View) -> Content:
    """What is cut short is not compared with a base, where the same gap would pass for an old one."""
    reading = [""]

    def progress(step: str) -> None:
        reading[0] = step
        request.progress(step)

    try:
        with _alarm(limits.SCAN_SECONDS):
            return work(replace(request, progress=progress))
    except _OutOfTime:
        from connguard import config

        last = f" The last unit that it began was {reading[0]}." if reading[0] else ""
        message = f"The scan was stopped at the limit of {limits.SCAN_SECONDS} seconds.{last} Scan fewer paths at once."
        stopped = gap(Rule.TIME_LIMIT, "scan", message, closed_by=excluding("<folder>"))
        result = Result(Status.INCOMPLETE, (), (stopped,), len(tree.opened))
        configured = config.load(tree, request.paths, request.config).top.child("fail_on").text()
        return Content(replace(result, fail_on=request.fail_on or configured or result.fail_on), view)


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _OutOfTime

    earlier = signal.signal(_ALARM, stop)
    timer = threading.Timer(seconds, _thread.interrupt_main, (_ALARM,))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(_ALARM, earlier)
