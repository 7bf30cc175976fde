"""Turns an edited draft into the cheapest network that plainly computes the same."""

from collections import Counter

import numpy as np

from gmdhgen.gmdh.network import ONE, Draft, Network, Node, Product, Structure, Sum


def simplified(draft: Draft, output: int, first_node: int) -> Network:
    """Drops what the output does not need, and merges what can be merged."""
    while True:
        draft, output = _renumbered(draft, output, first_node)
        if not _merge_or_factor(draft):
            break
    nodes = tuple(Node(isinstance(node, tuple), tuple(node)) for node in draft.values())
    weights = [w for node in draft.values() if isinstance(node, dict) for w in node.values()]
    return Network(Structure(first_node, nodes), np.array(weights))


def _renumbered(draft: Draft, output: int, first_node: int) -> tuple[Draft, int]:
    """The nodes in order of need, without constants, mere multiples or repeated products."""
    ordered: Draft = {}
    products: dict[Product, int] = {}
    resolved: dict[int, tuple[int, float]] = {}

    def append(node: Sum | Product) -> int:
        signal = first_node + len(ordered)
        ordered[signal] = node
        return signal

    def resolve(old: int) -> tuple[int, float]:
        """The new signal, and the factor, that stand for an old signal."""
        if old < first_node:
            return old, 1.0
        if old in resolved:
            return resolved[old]
        node = draft[old]
        if isinstance(node, tuple):
            (left, left_scale), (right, right_scale) = resolve(node[0]), resolve(node[1])
            pair = (left, right) if left <= right else (right, left)
            if pair[0] != ONE and pair not in products:
                products[pair] = append(pair)
            resolved[old] = products.get(pair, pair[1]), left_scale * right_scale
        else:
            terms: Sum = {}
            for source, weight in node.items():
                signal, scale = resolve(source)
                terms[signal] = terms.get(signal, 0.0) + weight * scale
            resolved[old] = terms.popitem() if len(terms) == 1 else (append(terms), 1.0)
        return resolved[old]

    signal, scale = resolve(output)
    last = ordered.get(signal)
    if isinstance(last, dict):
        ordered[signal] = {source: weight * scale for source, weight in last.items()}
        return ordered, signal
    return ordered, append({signal: scale})


def _merge_or_factor(draft: Draft) -> bool:
    """Makes one improvement to a renumbered draft, if there is any."""
    readers = Counter(source for node in draft.values() for source in node)
    for signal, node in draft.items():
        if isinstance(node, tuple):
            continue
        # For each factor seen in this sum: the term that has it, and what it is multiplied by.
        cofactors = {source: (source, ONE) for source in node if source != ONE}
        for source in node:
            inner = draft.get(source) if readers[source] == 1 else None
            if isinstance(inner, dict):
                weight = node.pop(source)
                for deeper, inner_weight in inner.items():
                    node[deeper] = node.get(deeper, 0.0) + weight * inner_weight
                return True
            for factor, cofactor in (inner, inner[::-1]) if inner else ():
                other, other_cofactor = cofactors.setdefault(factor, (source, cofactor))
                if other != source:
                    _factor_out(draft, signal, factor, {source: cofactor, other: other_cofactor})
                    return True
    return False


def _factor_out(draft: Draft, signal: int, factor: int, cofactors: dict[int, int]) -> None:
    """Horner's step: a*f*u + b*f*v becomes f*(a*u + b*v), which saves a product."""
    node = draft[signal]
    assert isinstance(node, dict)
    bracket = max(draft) + 1
    draft[bracket] = {cofactor: node.pop(term) for term, cofactor in cofactors.items()}
    draft[bracket + 1] = (factor, bracket)
    node[bracket + 1] = 1.0
