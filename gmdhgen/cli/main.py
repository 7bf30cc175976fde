"""Runs a command, and turns what goes wrong into one line and an exit status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from gmdhgen.cli.progress import showing_progress
from gmdhgen.cli.signals import until_stopped
from gmdhgen.cli.startup import importing, take_process
from gmdhgen.errors import GmdhgenError, GmdhgenWarning

_BAD_INPUT = 2
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """A program that passes `argv` keeps its own handling of signals and of memory."""
    if argv is not None:
        return _status(argv)
    take_process()
    return until_stopped(lambda: _status(sys.argv[1:]))


def _status(words: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", GmdhgenWarning)
        warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
        try:
            return _run(words)
        except GmdhgenError as error:
            _tell("error", error)
            return _BAD_INPUT
        except BrokenPipeError:
            return _PIPE_CLOSED
        except OSError as error:
            _tell("error", f"{error.filename or 'cannot write the output'}: {error.strerror}")
            return _BAD_INPUT


def _run(words: Sequence[str]) -> int:
    # Python gives None for a stream that the caller has closed.
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stderr = sys.stderr or io.StringIO()
    if sys.stdout is None:
        raise GmdhgenError("standard output is closed")
    try:
        with showing_progress():
            # The slow imports come only now that signals are handled.
            with importing():
                from gmdhgen.cli.commands import parsed

            args = parsed(words)
            status: int = args.run(args)
            return status
    finally:
        _flush()


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes once more on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _tell(kind: str, message: object) -> None:
    from gmdhgen.emit.names import printable

    with suppress(OSError):
        print(f"gmdhgen: {kind}: {printable(str(message))}", file=sys.stderr)
