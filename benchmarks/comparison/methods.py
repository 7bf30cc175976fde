"""The methods that are compared."""

from dataclasses import dataclass

from benchmarks.peers.variant import CHIP_FLASH, SMALL_FLASH


@dataclass(frozen=True)
class Peer:
    search: str  # a module of benchmarks.peers; peers that name the same one share its run
    most_flash: int = CHIP_FLASH


# The options beside the limit on cycles.
OURS = {"grow": {}, "grow_32kb": {"max_flash": CHIP_FLASH}, "layered": {"method": "layered"}}
PEERS = {
    "polynomial": Peer("polynomial"),
    "lookup": Peer("lookup", SMALL_FLASH),
    "network_emlearn": Peer("network"),
    "network_unrolled": Peer("network"),
    "boosting": Peer("boosting"),
    "boosting_4kb": Peer("boosting", SMALL_FLASH),
    "trees_emlearn": Peer("trees"),
    "trees_emlearn_4kb": Peer("trees", SMALL_FLASH),
    "operon": Peer("operon"),
}
METHODS = (*OURS, *PEERS)

TITLES = {
    "grow": "Grow",
    "grow_32kb": "Grow, `--max-flash 32KB`",
    "layered": "Layered",
    "polynomial": "Sparse polynomial",
    "lookup": "Lookup table",
    "network_emlearn": "Network, emlearn",
    "network_unrolled": "Network, unrolled",
    "boosting": "Boosting",
    "boosting_4kb": "Boosting, 4 KB",
    "trees_emlearn": "Trees, emlearn",
    "trees_emlearn_4kb": "Trees, emlearn, 4 KB",
    "operon": "Operon",
}
