"""The declarations at the top of one C function."""

from collections import Counter
from collections.abc import Collection

from gmdhgen.emit.helpers import Helpers
from gmdhgen.emit.literals import statement_lines
from gmdhgen.emit.typed import Expression


class Block:
    """No variable gets a name that is `taken`."""

    def __init__(self, helpers: Helpers, taken: Collection[str] = ()) -> None:
        self.helpers = helpers
        self.declarations: list[str] = []
        self._taken, self._numbers = set(taken), Counter[str]()

    def numbered(self, stem: str) -> str:
        self._numbers[stem] += 1
        return f"{stem}{self._numbers[stem]}"

    def declare(self, type: str, name: str, value: Expression) -> str:
        """Gives the name that it got. `type` ends in a space or a star."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        self.declarations += self.lines(f"const {type}{name} =", value)
        return name

    def lines(self, start: str, value: Expression) -> list[str]:
        start, *addends = map(self.helpers.spelled, (start, *value.addends))
        return statement_lines(start, addends, subtracts=value.type is not None)
