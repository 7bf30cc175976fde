"""The budget as the search sees it: classes by position, and one price."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Limits:
    max_error_rate: float | None = None
    min_recall: Mapping[int, float] = field(default_factory=dict)
    # In the unit of the search's `price`.
    max_price: float = math.inf
