"""What a chip's simulator found for a model's compiled C. It is text and numbers, never run."""

from msgspec import Struct

from gmdhgen.cost.estimate import Cost


class Measurement(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`cost` is what the limits are held against.

    Its time is the longest path, where one is found, and else the slowest input's with headroom.
    """

    built_with: str
    cost: Cost
    estimate: Cost
    stack_bytes: int
    tried: int
    slowest: int
    slowest_input: tuple[float, ...]
    # Less than `slowest`, if that needs an input near zero.
    usual: int
    bound: int | None = None
    no_bound: str | None = None
    # The digest of the C that was measured. 0.2.0 stored none.
    code: str | None = None
    # The cycles if every read hits the board's cache. All the others are with it empty.
    warm: int | None = None


class Original(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What the C formula that a model replaces costs on the same chip, or why that is unknown."""

    cost: Cost | None = None
    rows: int = 0
    failure: str | None = None
