"""When two spellings are the same label."""

import math
import re
import unicodedata
from collections.abc import Sequence

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def label_key(label: str) -> str | float:
    """3 and 3.0 are one label, and so are two encodings of an accent."""
    text = " ".join(unicodedata.normalize("NFC", label).split())
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else text


def find_label(text: str, labels: Sequence[str]) -> str | None:
    """The label that a user means by `text`."""
    return next((label for label in labels if label_key(label) == label_key(text)), None)
