"""Standard streams that may be closed, or lead to a full disk."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class OutputError(Exception):
    def __init__(self, cause: OSError) -> None:
        super().__init__(f"standard output could not be written: {str(cause.strerror).lower()}.")
        self.is_closed_pipe = isinstance(cause, BrokenPipeError)


class _Stream(io.TextIOWrapper):
    def write(self, text: str) -> int:
        with self._guarded():
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with self._guarded():
            super().flush()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())  # or the last flush fails again
            if self is sys.stdout:  # a message that is lost must not change the exit code
                raise OutputError(error) from None


def prepare() -> None:
    """A stream that was closed reads as empty, and takes whatever is written."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name) or open(os.devnull, mode)  # noqa: SIM115
        if mode == "w" and isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe has a code page that lacks the bar's characters.
            stream = _Stream(stream.detach(), "utf-8", "backslashreplace", line_buffering=True)
        setattr(sys, name, stream)
