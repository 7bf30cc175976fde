"""The results as Markdown tables."""

from statistics import median

from benchmarks.comparison.methods import METHODS, TITLES
from benchmarks.comparison.results import Case, Reference, Result
from benchmarks.output import markdown


def error_table(results: list[Result], references: dict[Case, Reference]) -> str:
    """Test RRSE in percent, with the lowest of each row in bold."""
    methods = _methods_present(results)
    rows = []
    for case in dict.fromkeys(result.case for result in results):
        found = {result.method: result for result in results if result.case == case}
        errors = [found[method].rrse if method in found else None for method in methods]
        errors.append(references[case].best_peer_rrse if case in references else None)
        lowest = min(error for error in errors if error is not None)
        cells = [f"**{_percent(e)}**" if e == lowest else _percent(e) for e in errors]
        for column, method in enumerate(methods):
            if method in found and found[method].cycles > found[method].budget:
                cells[column] += f" (over: {found[method].cycles} cycles)"
        rows.append([f"`{case[0]}`", str(case[1]), *cells])
    header = ["Test RRSE, %", "Cycles", *(TITLES[method] for method in methods), "Reference"]
    return markdown(header, rows)


def cost_table(results: list[Result]) -> str:
    rows = []
    for method in _methods_present(results):
        own = [result for result in results if result.method == method]
        rows.append([TITLES[method], f"{median(r.flash_bytes for r in own):.0f}"])
    return markdown(["Method", "Median flash, bytes"], rows)


def _methods_present(results: list[Result]) -> list[str]:
    return [method for method in METHODS if any(result.method == method for result in results)]


def _percent(rrse: float | None) -> str:
    return "-" if rrse is None else f"{100 * rrse:#.3g}".rstrip(".")
