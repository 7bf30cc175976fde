"""A chip's prices for classifiers. Each is for one unit of the count that has the same name."""

from typing import Annotated

from msgspec import Meta, Struct

Price = Annotated[float, Meta(gt=-1e9, lt=1e9)]


class LookupTable(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Cycles or bytes. A wide count is 0 unless the inputs have 32 bits."""

    call: Price = 0.0
    classes: Price = 0.0
    adder: Price = 0.0  # once, if there is any table,
    adder_classes: Price = 0.0  # and the classes that its code spells out
    searcher: Price = 0.0  # once, if any input is searched
    wide_searcher: Price = 0.0
    labeller: Price = 0.0  # once, if any input is nominal
    numbers: Price = 0.0  # numeric inputs that are read,
    wide_numbers: Price = 0.0
    steps: Price = 0.0  # and the steps of their binary searches
    wide_steps: Price = 0.0
    labels: Price = 0.0  # nominal inputs that are read
    wide_labels: Price = 0.0
    far_inputs: Price = 0.0  # those beyond the first 64 bytes of x
    tables: Price = 0.0
    costs: Price = 0.0  # bytes that are added to a sum,
    looped_costs: Price = 0.0  # and those of them in a loop
    parents: Price = 0.0  # digits of the rows' numbers, beyond each table's first
    products: Price = 0.0  # factors in the addresses that are no power of two,
    product_ones: Price = 0.0  # their bits that are set,
    product_bits: Price = 0.0  # and their length
    shift_bits: Price = 0.0  # the length of the other factors
    held: Price = 0.0  # bins that a later table reads too,
    peak: Price = 0.0  # the most that are held at once,
    spilled: Price = 0.0  # and those beyond the first few
    factor_ones: Price = 0.0  # bits set in the margin's factor
    data_bytes: Price = 0.0  # of tables and thresholds


class LookupPrices(Struct, frozen=True, forbid_unknown_fields=True):
    margin: Annotated[float, Meta(gt=-1, lt=1e9)]
    cycles: LookupTable
    flash: LookupTable
    ram: LookupTable


def rough_lookup_prices(t_add: float) -> LookupPrices:
    """For a chip of which only the time of a float sum is known. They cover every shipped chip."""
    return LookupPrices(
        margin=0.1,
        cycles=LookupTable(
            call=4 * t_add,
            classes=t_add,
            numbers=t_add,
            steps=t_add,
            labels=t_add,
            tables=t_add,
            costs=t_add / 2,
            parents=t_add / 2,
        ),
        flash=LookupTable(
            call=1500, adder_classes=60, numbers=80, labels=80, tables=60, parents=60, data_bytes=1
        ),
        ram=LookupTable(call=100, classes=2, held=4),
    )
