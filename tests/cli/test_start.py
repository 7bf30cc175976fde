"""A small fit takes less time than most libraries take to load."""

import subprocess
import sys
from pathlib import Path

SHEET = Path(__file__).parents[2] / "examples/ntc.csv"
SCIPY = ("interpolate", "ndimage", "optimize", "sparse", "spatial", "special", "stats")
UNUSED = {"chardet", "joblib", "matplotlib", "openpyxl", "sklearn", "tomlkit", "unicorn"}


def test_a_data_sheets_fit_loads_only_what_it_uses(tmp_path):
    flags = "--inputs=adc --target=uno --type=adc=uint16 --scale=t_c=0.01 --max-abs-error=0.1"
    words = ["fit", str(SHEET), *flags.split(), "--on=host", "--effort=quick", "-o", "ntc.json"]
    script = f"import sys, gmdhgen.cli.main as c; assert not c.main({words}); print(*sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    loaded = {*said.splitlines()[-1].split()}
    assert "gmdhgen.tabulate.search" in loaded
    assert not loaded & {*UNUSED, *(f"scipy.{name}" for name in SCIPY)}
