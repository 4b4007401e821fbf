"""Exit codes."""

from collections.abc import Iterable

from connguard.model.result import Result, Status, worst

WRONG_CALL = 2
INTERNAL_ERROR = 70
INTERRUPTED = 130
PIPE_CLOSED = 141

_FAILING = {
    "incomplete": (Status.OVER, Status.INCOMPLETE),
    "over": (Status.OVER,),
    "limit": (Status.OVER,),
    "never": (),
}
CODES = {Status.OK: 0, Status.OVER: 1, Status.INCOMPLETE: 3}
FAIL_ON = tuple(_FAILING)


def exit_code(statuses: Iterable[tuple[str, Status]], result: Result) -> int:
    """Each status comes with the name of its environment, which may have its own `fail_on`."""
    failing = (status for name, status in statuses if status in _FAILING[result.fail_on_for(name)])
    return CODES[worst(failing)]
