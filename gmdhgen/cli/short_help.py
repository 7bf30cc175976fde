"""The help of `build` and `fit` that fits on one screen."""

import argparse

_TEXT = """\
usage: gmdhgen {command} TABLE --target CHIP [flags]

{purpose}
TABLE is a CSV or .xlsx file, or a formula in Python or C, as in ntc.py:t_c.

  --target CHIP          a chip or board from `gmdhgen targets`, as in uno
  --max-abs-error 0.3    largest error, in the output's units, or 0.05%FS
  --max-rel-error 0.1%   largest error, as a share of the reading
  --max-rmse 0.1         RMS error, for noisy measurements
  --max-time 50us        time of one call
  --max-flash 2KB        flash, with the library routines that it needs
  --predict COLUMN       the output (default: the last numeric column)
  --range COLUMN=LO:HI   a column's range; a formula needs one for each input
  --scale COLUMN=0.01    what a count is worth; one for each column: no floats
  --rising COLUMN        the output never falls as this grows; or --falling
  --effort quick         a shorter search, while you try budgets
  {place}
  --help-all             all the other flags

  gmdhgen {command} ntc.csv --target uno --max-abs-error 0.1{output}
  gmdhgen {command} gamma.py --target uno --range level=0:255 \\
      --scale level=1 --scale duty=1 --max-abs-error 1{output}
"""
_OWN = {
    "build": {
        "purpose": "Writes NAME.c, NAME.h and NAME.json. With no TABLE, it follows gmdhgen.toml.",
        "place": "--out-dir DIR          where the files go (default: here)",
        "output": "",
    },
    "fit": {
        "purpose": "Writes the model file only; `gmdhgen build` writes its C too.",
        "place": "-o MODEL               the model file to write",
        "output": " -o m.json",
    },
}


class _ShortHelp(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(_TEXT.format(command=self.const, **_OWN[self.const]), end="")
        parser.exit()


def add_help(parser: argparse.ArgumentParser, command: str) -> None:
    add = parser.add_argument
    add("-h", "--help", action=_ShortHelp, nargs=0, const=command, help="the flags of most jobs")
    add("--help-all", action="help", help="all flags")
