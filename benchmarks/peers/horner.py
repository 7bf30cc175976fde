"""A sparse polynomial in multivariate Horner form: its operation count, value and C."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from benchmarks.peers.variant import literal, render

# A monomial lists its factors in the order of nesting: (0, 2) is x0 * (... + x2 * c).
# Terms that start with the same factors share those products.
Path = tuple[int, ...]


def prefixes(paths: Collection[Path]) -> set[Path]:
    return {path[:length] for path in paths for length in range(len(path) + 1)}


def count_operations(paths: Collection[Path], origin: np.ndarray) -> int:
    products = len(prefixes(paths)) - 1
    shifts = sum(origin[column] != 0 for column in {c for path in paths for c in path})
    return int(products + len(paths) - 1 + shifts)


def savings(paths: list[Path]) -> np.ndarray:
    """For each term, the sum and the products that it alone needs."""
    users = Counter(path[:length] for path in paths for length in range(1, len(path) + 1))
    return np.array(
        [1 + sum(users[path[: end + 1]] == 1 for end in range(len(path))) for path in paths]
    )


@dataclass(frozen=True)
class Polynomial:
    origin: np.ndarray
    terms: dict[Path, float]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """In float32, where a far origin or a high degree shows its rounding."""
        shifted = (x.astype(np.float32) - self.origin.astype(np.float32)).T.copy()
        branches = self._branches()

        def value(path: Path) -> np.ndarray:
            products = (shifted[branch[-1]] * value(branch) for branch in branches[path])
            return sum(products, start=np.float32(self.terms.get(path, 0)))

        return value(())

    def sources(self) -> dict[str, str]:
        branches = self._branches()

        def text(path: Path) -> str:
            constant = [literal(self.terms[path])] if path in self.terms else []
            return " + ".join(constant + [f"z{b[-1]} * ({text(b)})" for b in branches[path]])

        shifted = {
            f"z{c}": f"x[{c}] - {literal(self.origin[c])}" if self.origin[c] else f"x[{c}]"
            for c in sorted({column for path in self.terms for column in path})
        }
        return render("expression.c.j2", locals=shifted, result=text(()))

    def _branches(self) -> dict[Path, list[Path]]:
        branches: dict[Path, list[Path]] = {path: [] for path in sorted(prefixes(self.terms))}
        for path in list(branches)[1:]:
            branches[path[:-1]].append(path)
        return branches
