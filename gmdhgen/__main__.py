"""Runs the command line as `python -m gmdhgen`."""

import sys

from gmdhgen.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
