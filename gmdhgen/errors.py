"""The error and the warning that users see."""

import difflib
from collections.abc import Iterable


class GmdhgenError(ValueError):
    """Bad input or usage. The message is one line that names the file, place and cause."""


class GmdhgenWarning(UserWarning):
    """The work went on, but the user should know something about it."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or some of them."""
    by_folded = {name.casefold(): name for name in known}
    if close := difflib.get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"did you mean {by_folded[close[0]]!r}?"
    names = [repr(name) for name in by_folded.values()]
    return "there are " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
