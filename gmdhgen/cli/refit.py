"""`gmdhgen refit`: a model's coefficients for one unit, or for each of a tray."""

import argparse
import sys
from pathlib import Path

from gmdhgen.cli import flags, jobs
from gmdhgen.cli.layout import print_json
from gmdhgen.cli.summary import summary
from gmdhgen.data.sources import open_table
from gmdhgen.emit.blob import intel_hex, to_blob
from gmdhgen.emit.evidence import fault_texts
from gmdhgen.emit.names import printable
from gmdhgen.emit.verdicts import file_stems, verdict_table
from gmdhgen.errors import GmdhgenError
from gmdhgen.files import write_files
from gmdhgen.model.file import ModelFile, read_model, to_json
from gmdhgen.pipeline.coefficients import trim_text
from gmdhgen.pipeline.export import at_point
from gmdhgen.selection.figures import figures

_HEX_SUFFIXES = (".hex", ".eep", ".ihx", ".ihex")
_PLACEHOLDER = "{unit}"


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "refit", "fit a model's coefficients to one unit's points")
    flags.add_model(parser)
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="the unit's calibration points")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="UNIT",
        help="its model file; with --per-unit a folder, or a .csv for the verdicts alone",
    )
    add("--per-unit", metavar="COLUMN", help="refit each unit that this column names")
    jobs.add_point(parser)
    add = parser.add_argument_group("bytes for the unit's memory").add_argument
    add("--blob", metavar="FILE", help="Intel HEX if it ends in .hex or .eep; {unit} is its name")
    add("--address", type=_address, metavar="0x100", help="of the blob in Intel HEX (default: 0)")
    add("--force", action="store_true", help="write the blob of a unit that fails, too")
    flags.add_reading(parser)
    flags.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from gmdhgen.pipeline.refit import Refitter, unit_tables

    _check_usage(args)
    model = at_point(read_model(args.model), args.point)
    refitter = Refitter(model)
    table = open_table(args.table, flags.reading(args))
    parts = unit_tables(refitter.model, table, args.per_unit)
    units = {name or "": refitter.refit(rows, name) for name, rows in parts.items()}
    outputs = _outputs(units, args)
    if len({path.resolve() for path, _ in outputs}) < len(outputs):
        raise GmdhgenError(f"--blob: {args.blob} is also the name of another output")
    write_files(dict(outputs), [args.model, args.table])
    if not args.json and (added := trim_text(model)):
        print(added)
    if args.per_unit is None:
        _print_unit(next(iter(units.values())), [path for path, _ in outputs], args)
    else:
        _print_tray(units, outputs[-1][0], args)
    return 0 if all(unit.met for unit in units.values()) else 1


def _check_usage(args: argparse.Namespace) -> None:
    if args.address is not None and not _is_hex(args.blob or ""):
        raise GmdhgenError("--address needs a --blob in Intel HEX, as in unit.hex")
    if args.force and args.blob is None:
        raise GmdhgenError("--force needs --blob")
    if args.per_unit is not None and _PLACEHOLDER not in (args.blob or _PLACEHOLDER):
        raise GmdhgenError("--blob: each unit needs a file of its own, as in 'blobs/{unit}.hex'")
    if args.per_unit is not None and args.output.suffix.lower() == ".json":
        raise GmdhgenError(f"{args.output}: with --per-unit, give a folder or a .csv file")


def _outputs(
    units: dict[str, ModelFile], args: argparse.Namespace
) -> list[tuple[Path, str | bytes]]:
    """The table of verdicts comes last."""
    is_tray, only_verdicts = args.per_unit is not None, args.output.suffix.lower() == ".csv"
    outputs: list[tuple[Path, str | bytes]] = []
    for stem, unit in zip(file_stems(units), units.values(), strict=True):
        if not _is_safe(unit):
            continue
        if not (is_tray and only_verdicts):
            outputs.append(
                (args.output / f"{stem}.json" if is_tray else args.output, to_json(unit))
            )
        if args.blob is not None and (unit.met or args.force):
            if _PLACEHOLDER in args.blob and not stem:
                raise GmdhgenError("--blob: the table does not name the unit; drop {unit}")
            blob = to_blob(unit.point.program, unit.signature)
            content = intel_hex(blob, args.address or 0) if _is_hex(args.blob) else blob
            outputs.append((Path(args.blob.replace(_PLACEHOLDER, stem)), content))
    if is_tray:
        path = args.output if only_verdicts else args.output / "verdicts.csv"
        outputs.append((path, verdict_table(units, args.per_unit)))
    return outputs


def _print_unit(unit: ModelFile, written: list[Path], args: argparse.Namespace) -> None:
    if args.json:
        print_json(figures(unit))
        if not unit.met:
            print(f"gmdhgen: the unit fails: {'; '.join(fault_texts(unit))}", file=sys.stderr)
    else:
        wrote = f"Wrote {', '.join(map(str, written)) or 'nothing'}."
        print(*summary(unit, None), wrote, sep="\n")
    if args.blob is not None and len(written) < 2:
        way = "; --force writes it" if _is_safe(unit) else ""
        print(f"gmdhgen: {args.blob} was NOT written, as the unit fails{way}", file=sys.stderr)


def _print_tray(units: dict[str, ModelFile], verdicts: Path, args: argparse.Namespace) -> None:
    failed = {name: unit for name, unit in units.items() if not unit.met}
    lines = [f"{printable(name)}: {'; '.join(fault_texts(unit))}" for name, unit in failed.items()]
    if args.json:
        by_name = {name: figures(unit) for name, unit in units.items()}
        print_json({"met": not failed, "units": by_name})
        for line in lines:
            print(f"gmdhgen: {line}", file=sys.stderr)
        return
    print(f"{len(units) - len(failed)} of {len(units)} units pass.")
    print(*(f"  {line}" for line in lines), f"The verdicts are in {verdicts}.", sep="\n")
    if failed and args.blob is not None and not args.force:
        print("No blob was written for a unit that fails.")


def _is_safe(unit: ModelFile) -> bool:
    return unit.unit is not None and "out_of_bounds" not in unit.unit.faults


def _is_hex(file: str) -> bool:
    return file.lower().endswith(_HEX_SUFFIXES)


def _address(text: str) -> int:
    try:
        if 0 <= (address := int(text, 0)) < 0xFFFF0000:
            return address
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not an address like 0x100 or 256")
