"""Counts what step tables spend their time on, by the names of the prices."""

from gmdhgen.ir.steps import Steps

STEP_NAMES = (
    *("step_sums", "long_step_sums", "rulers", "long_rulers", "ruler_bits"),
    *("step_depth", "step_tables", "step_tests"),
)


def step_counts(steps: Steps) -> dict[str, int]:
    is_short, quantisers = steps.input_type == "i16", len(steps.quantisers)
    counts = {
        "step_sums": 1,
        "rulers": quantisers,
        "ruler_bits": sum(each.shift if is_short else each.shift % 8 for each in steps.quantisers),
        "step_depth": steps.depth,
        "step_tables": steps.count,
        "step_tests": steps.count * steps.depth,
    }
    if steps.input_type == "i32":
        counts |= {"long_step_sums": 1, "long_rulers": quantisers}
    return counts
