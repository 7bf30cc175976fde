"""Users' text, made safe as C identifiers and inside C comments."""

import re
import unicodedata
from collections.abc import Iterable

from gmdhgen.errors import GmdhgenError

_LONGEST_WORD = 32
_SPELLED_OUT = str.maketrans({"%": "_pct_", "°": "_deg", "\N{GREEK SMALL LETTER MU}": "u"})


def model_name(stem: str) -> str:
    """The C prefix that goes with a file called `stem`."""
    name = _word(stem)
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def checked_name(name: str) -> str:
    """A prefix that the user chose, which is refused rather than changed."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise GmdhgenError(
            f"--name: {name!r} cannot start a C name; use letters, digits and _, "
            f"as in {model_name(name)!r}"
        )
    return name


def distinct_words(columns: Iterable[str]) -> list[str]:
    """A lower-case word for each column, to follow a prefix. No two are alike."""
    wanted = [
        _word(column).lower()[:_LONGEST_WORD].rstrip("_") or str(position)
        for position, column in enumerate(columns)
    ]
    words: list[str] = []
    for word in wanted:
        chosen, copy = word, 1
        while chosen in words or (copy > 1 and chosen in wanted):
            copy += 1
            chosen = f"{word}_{copy}"
        words.append(chosen)
    return words


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def comment_text(text: str) -> str:
    """`text`, unable to open or close a comment, form a trigraph or join two lines."""
    safe = re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable(text))
    return safe + "." if safe.rstrip().endswith("\\") else safe


def _word(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text).translate(_SPELLED_OUT)
    unaccented = "".join(char for char in decomposed if not unicodedata.combining(char))
    return "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))
