"""The registry of prices. Each price is for one unit of the count that has the same name."""

from typing import Literal, NamedTuple

Family = Literal["float", "integer", "classifier"]


class Rough(NamedTuple):
    """A cautious price, for a chip on which it was not measured. It covers every shipped chip.

    The cycles are those of `adds` sums and `muls` products: integer ones in fixed point, and
    float ones elsewhere. `flash` and `ram` are bytes.
    """

    adds: float = 0.0
    muls: float = 0.0
    flash: float = 0.0
    ram: float = 0.0


# A new price is one entry here, as in "roots": {"float": Rough(muls=12, flash=40)}. A table that
# lacks it gets the rough value. `calibrate/additions.py` measures it.
ADDED: dict[str, dict[Family, Rough]] = {
    "choices": {"float": Rough(1.5, flash=150, ram=16), "integer": Rough(6, flash=60, ram=4)},
    "signs": {"float": Rough(0.5, flash=80, ram=12), "integer": Rough(6, flash=60, ram=4)},
    "flushes": {"float": Rough(0.5, flash=120, ram=12)},
    "quotients": {"float": Rough(1, 6, flash=80, ram=24)},
    "quotient_routine": {"float": Rough(flash=1200)},
    "choice_routines": {"float": Rough(flash=400)},  # one for min, one for max
    "equalities": {"float": Rough(1.5, flash=150, ram=16), "integer": Rough(6, flash=60, ram=4)},
    "equality_routine": {"float": Rough(flash=200)},
    # Several outputs: each one that is stored, and once the address of their array.
    "stores": {"float": Rough(0.5, flash=40), "integer": Rough(6, flash=30)},
    "output_array": {"float": Rough(0.5, flash=40, ram=8), "integer": Rough(12, flash=40, ram=8)},
    # Curves and maps. `cost/table_counts.py` counts these. Long means 32 bits.
    "curves": {"float": Rough(1, flash=300, ram=24), "integer": Rough(6, flash=60, ram=8)},
    "maps": {"float": Rough(2, flash=500, ram=40), "integer": Rough(16, flash=150, ram=16)},
    "inner_tables": {"float": Rough(0.5, flash=50), "integer": Rough(8, flash=60, ram=8)},
    "even_axes": {"float": Rough(1, flash=200), "integer": Rough(4, flash=40)},
    "zones_axes": {"integer": Rough(10, 1, flash=100, ram=4)},  # in segments
    "listed_axes": {"float": Rough(1, flash=200), "integer": Rough(12, 1, flash=150, ram=4)},
    "moved_axes": {"integer": Rough(2, flash=10)},  # those that do not start at 0
    "long_axes": {"integer": Rough(6, flash=60, ram=4)},
    "long_zones_axes": {"integer": Rough(4, 1, flash=80, ram=8)},  # with a long product
    "long_listed_axes": {"integer": Rough(4, 1, flash=80, ram=8)},
    "search_loops": {"float": Rough(0.2, flash=150), "integer": Rough(2, flash=80)},
    "search_steps": {"float": Rough(0.5), "integer": Rough(12)},
    "long_search_steps": {"integer": Rough(6, flash=10)},
    "place_shifts": {"integer": Rough(2, flash=12)},  # other than by whole bytes,
    "place_bits": {"integer": Rough(1, flash=4)},  # their bits beyond those,
    "place_loops": {"integer": Rough(2, flash=6)},  # and those by 3 to 6 bits
    "long_place_shifts": {"float": Rough(0.1, flash=30), "integer": Rough(4, flash=30)},
    "long_place_bits": {"float": Rough(0.08, flash=6), "integer": Rough(2, flash=6)},
    "odd_strides": {"float": Rough(0.3, flash=40), "integer": Rough(4, 0.5, flash=30)},
    "entry_bytes": {"integer": Rough(1, flash=8)},  # those that one call reads
    "table_steps": {"float": Rough(0.5, 0.2, flash=100)},  # on top of t_add and t_mul
    "byte_parts": {"integer": Rough(4, 1, flash=40, ram=2)},
    "short_parts": {"integer": Rough(6, 1, flash=70, ram=4)},
    "word_parts": {"integer": Rough(6, 1.2, flash=100, ram=6)},
    "long_parts": {"integer": Rough(4, 1, flash=100, ram=8)},
    "full_parts": {"integer": Rough(4, 1.2, flash=100, ram=8)},
    "table_routines": {"integer": Rough(flash=100, ram=8)},  # once each, for products of 16 bits,
    "long_routine": {"integer": Rough(flash=400, ram=24)},  # of 32,
    "full_routine": {"integer": Rough(flash=1000, ram=48)},  # and of 64
    # Step tables. `cost/step_counts.py` counts these. Long means integer inputs of 32 bits.
    "step_sums": {"float": Rough(3, flash=800, ram=48), "integer": Rough(30, flash=400, ram=40)},
    "long_step_sums": {"integer": Rough(4, flash=250, ram=12)},
    # Quantisers, by the names that stored target files have.
    "rulers": {"float": Rough(2.2, flash=80, ram=1), "integer": Rough(30, flash=60, ram=1)},
    "long_rulers": {"integer": Rough(30, flash=20)},  # on top of that
    "ruler_bits": {"float": Rough(0.08), "integer": Rough(2)},  # shifts, beyond whole bytes
    "step_depth": {"float": Rough(flash=60), "integer": Rough(flash=60)},  # of one table
    "step_tables": {"float": Rough(0.5), "integer": Rough(14)},
    "step_tests": {"float": Rough(0.4), "integer": Rough(10)},  # of all tables
    # Angles. `cost/wrap_counts.py` counts these.
    "wraps": {"float": Rough(3, flash=40, ram=24)},
    "far_wraps": {"float": Rough(6, 2)},  # on top of that
    "wrap_routines": {"float": Rough(flash=2000)},  # one for each turn
    "wrap_masks": {"integer": Rough(3, flash=30)},
    "wrap_steps": {"integer": Rough(6, flash=50, ram=2)},  # a comparison and a sum
    "long_wrap_steps": {"integer": Rough(12, flash=100, ram=4)},
    "wrap_products": {"integer": Rough(6, 1.5, flash=250, ram=12)},
    # Divisions, by their method. `cost/division_counts.py` counts these.
    "divisions": {"integer": Rough(4, flash=40, ram=8)},
    "quotient_limits": {"integer": Rough(4, flash=30)},
    "divide_instructions": {"integer": Rough(14, flash=12)},
    "reciprocal_steps": {"integer": Rough(2, flash=5)},  # pairs of instructions
    "reciprocal_bytes": {"integer": Rough(flash=1)},
    "division_loops": {"integer": Rough(2, flash=100, ram=8)},
    "division_steps": {"integer": Rough(2, flash=4)},  # one for each bit of the quotient,
    "division_step_bytes": {"integer": Rough(1, flash=2)},  # times the bytes of the rest,
    "long_division_steps": {"integer": Rough(1)},  # and times the variables of 32 bits
    "unrolled_steps": {"integer": Rough(flash=6)},  # those that AVR's C spells out, by their size
    "division_shifts": {"integer": Rough(1, flash=2)},  # of the dividend, beyond whole bytes
    # Integers inside floats: each input and each result. Long is on top of that.
    "unpacks": {"integer": Rough(60, flash=350, ram=24)},
    "long_unpacks": {"integer": Rough(40, flash=200, ram=8)},
    "packs": {"integer": Rough(60, flash=500, ram=24)},
    "long_packs": {"integer": Rough(40, flash=300, ram=8)},
    # The exact steps of a reduction, and their bytes. `cost/exact_counts.py` counts these.
    "exact_sums": {"integer": Rough(1.5, flash=10)},
    "exact_sum_bytes": {"integer": Rough(1, flash=8, ram=1)},
    "exact_choices": {"integer": Rough(4, flash=16)},
    "exact_choice_bytes": {"integer": Rough(1.5, flash=16, ram=1)},
    "exact_shifts": {"integer": Rough(2, flash=20, ram=2)},
    "exact_shift_bits": {"integer": Rough(0.6, flash=3)},  # beyond whole bytes, for each byte
    "exact_products": {"integer": Rough(4, 0.5, flash=400, ram=16)},
    "exact_product_bytes": {"integer": Rough(0, 0.1, flash=4, ram=1)},
    "octave_steps": {"integer": Rough(6, flash=40, ram=1)},
    "long_octave_steps": {"integer": Rough(6, flash=60, ram=2)},
    "shifts_by": {"integer": Rough(12, flash=120, ram=4)},  # a variable count
    "shift_by_bytes": {"integer": Rough(1, flash=6)},
    "more_tables": {"integer": Rough(6, flash=60, ram=8)},  # beside a lone one
    # For a model that is one integer table, in place of all the original prices.
    "lone_call": {"integer": Rough(16, flash=150, ram=24)},
    "lone_maps": {"integer": Rough(12, flash=150, ram=8)},
    "lone_long_inputs": {"integer": Rough(12, flash=150, ram=8)},
    "lone_ends": {"integer": Rough(2, flash=20)},  # of the clamps, other than 0,
    "lone_large_ends": {"integer": Rough(1, flash=10)},  # and those beyond a byte
    # Trees. `cost/tree_counts.py` counts these, in place of the Bayesian network's prices.
    "tree_call": {"classifier": Rough(0.5, flash=120, ram=40)},
    "ensemble_call": {"classifier": Rough(0.5, flash=100, ram=16)},  # on top of that
    # As branches. The tests on each tree's slowest path, the bytes that they compare,
    "path_tests": {"classifier": Rough(0.06)},
    "path_test_bytes": {"classifier": Rough(0.02)},
    "path_spans": {"classifier": Rough(0.03)},  # those that they subtract from first,
    "path_loads": {"classifier": Rough(0.05, ram=2)},  # the inputs that they are first to read,
    "path_load_bytes": {"classifier": Rough(0.02, ram=1)},
    "path_far_loads": {"classifier": Rough(0.04)},  # and those beyond a short instruction's reach
    "path_far_tests": {"classifier": Rough(0.02)},  # in a tree too large for short branches
    "path_byte_inputs": {"classifier": Rough(0.1, ram=1)},  # words that are first made bytes
    "tree_byte_inputs": {"classifier": Rough(flash=30)},
    "tree_tests": {"classifier": Rough(flash=12)},  # The same for all tests
    "tree_test_bytes": {"classifier": Rough(flash=4)},
    "tree_spans": {"classifier": Rough(flash=6)},
    "tree_loads": {"classifier": Rough(flash=12)},
    "tree_load_bytes": {"classifier": Rough(flash=4)},
    "tree_far_loads": {"classifier": Rough(flash=8)},
    "tree_joins": {"classifier": Rough(flash=4)},  # further ways into a shared part
    "tree_leaves": {"classifier": Rough(flash=8)},
    "distinct_leaves": {"classifier": Rough(flash=4)},
    "summed_trees": {"classifier": Rough(0.08)},
    "summed_leaves": {"classifier": Rough(flash=14)},  # those that add something
    "summed_classes": {"classifier": Rough(0.2, flash=60)},
    # As tables. Long means inputs of 32 bits, and far that a byte cannot number the tests.
    "walker": {"classifier": Rough(0.5, flash=300, ram=24)},
    "long_walker": {"classifier": Rough(flash=100, ram=8)},
    "ensemble_walker": {"classifier": Rough(flash=250, ram=24)},
    "walk_steps": {"classifier": Rough(0.9)},
    "long_walk_steps": {"classifier": Rough(0.4)},
    "far_walk_steps": {"classifier": Rough(0.3)},
    "walked_trees": {"classifier": Rough(1)},
    "walked_classes": {"classifier": Rough(0.7)},
}

_NIL = Rough()
_BETWEEN_OPERATIONS = {
    "literals": _NIL,
    "held": _NIL,  # values that must outlast a call
    "saved": _NIL,  # of the most that are held at once, those in registers
    "frame": _NIL,  # once, if any value is on the stack
    "spills": _NIL,  # stores and loads of values on the stack,
    "far_spills": _NIL,  # and those beyond near_slots
    # Older files price the range checks, which are now in the header and no longer counted.
    **dict.fromkeys(("checks", "long_checks", "bounds"), _NIL),
}

# Closed: stored tables leave these out where they are 0, so a name added here would be free.
ORIGINAL: dict[Family, dict[str, Rough]] = {
    "float": {
        **_BETWEEN_OPERATIONS,
        "call": Rough(1, flash=1000, ram=64),
        "library": _NIL,  # once, if there is any sum or product
        "add_routine": Rough(flash=2600),  # once, if there is any sum
        "subtract_routine": _NIL,  # once, if some sums but not all have a negative literal
        "mul_routine": Rough(flash=1000),
        "adds": Rough(0.25, flash=50),  # on top of t_add
        "muls": Rough(muls=0.1, flash=50),  # on top of t_mul
        "inputs": Rough(ram=2),  # those that are used
        "shared": Rough(ram=3),  # computed values that are read more than once
        "peak": Rough(ram=4),  # the most values that are held at once
    },
    # Long means 32 bits in fixed16.
    "integer": {
        **_BETWEEN_OPERATIONS,
        "call": Rough(20, flash=1500, ram=64),
        "adds": Rough(2, flash=25),  # with no literal
        "muls": Rough(3, 1, flash=60),
        "literals": Rough(flash=25),
        "inputs": Rough(4, flash=100, ram=4),
        "shared": Rough(ram=4),
        "peak": Rough(ram=4),
        "late_inputs": _NIL,  # those after the first eight bytes; older C took an array
        "offsets": Rough(2),  # sums with a literal
        "long_offsets": Rough(4),
        "large_offsets": _NIL,  # those whose literal is beyond 12 bits
        "large_literals": _NIL,  # beyond a signed byte,
        "larger_literals": _NIL,  # beyond 12 bits,
        "largest_literals": _NIL,  # and beyond 16
        "clamp_ends": Rough(4),  # two for a clamp, unless one is the limit of the type
        "long_clamp_ends": Rough(8),
        "loaded_ends": _NIL,  # ends other than 0, unless the clamp is to a whole number of bits
        "shifts": Rough(4),
        "long_shifts": Rough(16),
        "lone_shifts": _NIL,  # those that cannot be part of a sum's instruction
        "shift_cycles": _NIL,  # from the table of shifts
    },
    # A wide count is 0 unless the inputs have 32 bits.
    "classifier": {
        "call": Rough(2, flash=1500, ram=100),
        "few_classes": Rough(0.5, ram=4),  # where each class's sum is a variable: the classes,
        "few_tables": _NIL,  # the tables,
        "few_costs": Rough(0.125, flash=30),  # and the bytes that are added
        "many_classes": Rough(0.5, ram=2),  # the same, where a loop adds a row to an array
        "many_tables": _NIL,
        "many_costs": Rough(0.25),
        "any_table": _NIL,  # once, if there is any table
        "adder": _NIL,  # once, if that loop is needed
        "searcher": _NIL,  # once, if any input is searched
        "wide_searcher": _NIL,
        "numbers": Rough(0.5, flash=80),  # numeric inputs that are read,
        "wide_numbers": _NIL,
        "steps": Rough(0.5),  # and the steps of their binary searches
        "wide_steps": _NIL,
        "labels": Rough(0.5, flash=80),  # nominal inputs that are read
        "wide_labels": _NIL,
        "long_inputs": _NIL,  # where bins are numbered in 16 bits: the inputs that are read,
        "long_steps": _NIL,  # and the steps
        "tables": Rough(0.5, flash=60),  # of either kind
        "parents": Rough(0.25, flash=60),  # digits of the rows' numbers, beyond each table's first
        "products": _NIL,  # factors in the addresses that are no power of two,
        "product_bits": _NIL,  # and their length
        "peak": Rough(ram=4),  # the most bins that wait for a later table at once
        "factor_bits": _NIL,  # the length of the margin's factor
        "data_bytes": Rough(flash=1),  # of tables and thresholds
    },
}


def _of_each_operand(*names: str) -> list[str]:
    return [f"{side}_{name}" for name in names for side in ("first", "second")]


# Cycles that follow an operation's operands, beyond its mean time. `cost/operands.py` counts them.
SUM_NAMES = ["each", "zero", "negligible", "vanishes", "first_zero", "second_larger", "negatives"]
SUM_NAMES += ["opposite", "unaligned", "gap_bits", "gap_bytes", "carry", "cancels", "lost_bits"]
SUM_NAMES += ["lost_bytes"]
PRODUCT_NAMES = ["each", "zero", "carry", *_of_each_operand("ones", "zero_bytes", "low_width")]
# The most that a subnormal operand or result adds. `ir/subnormals.py` counts them.
PRODUCT_NAMES += ["subnormal"]
FACTOR_NAMES = ["each", *_of_each_operand("negative", "ones", "width", "low_width", "high_width")]


def added_names(family: Family) -> list[str]:
    return [name for name, families in ADDED.items() if family in families]
