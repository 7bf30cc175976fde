"""A small fit takes less time than most libraries take to load."""

import subprocess
import sys
from pathlib import Path

SHEET = Path(__file__).parents[2] / "examples/ntc.csv"
SCIPY = ("interpolate", "ndimage", "optimize", "sparse", "spatial", "special", "stats")
UNUSED = {"joblib", "matplotlib", "openpyxl", "sklearn", "tomlkit", "unicorn"}
UNUSED |= {"gmdhgen.bayes", "gmdhgen.report", "gmdhgen.trees", "numpy.f2py.rules", "unittest"}


def test_small_fits_load_only_what_they_use(tmp_path):
    (tmp_path / "law.py").write_text("def t_c(adc):\n    return 90 - adc / 9 + adc * adc / 1e5\n")
    flags = "--target=uno --type=adc=uint16 --scale=t_c=0.01 --max-abs-error=0.1 --on=host"
    flags = [*flags.split(), "--effort=quick", "-o", "ntc.json"]
    script = f"""import sys; from gmdhgen.cli.main import main
sys.argv[1:] = {["fit", str(SHEET), "--inputs=adc", *flags]}
assert not main()
assert not main({["fit", "law.py:t_c", "--range=adc=0:1023", *flags]})
print(*sys.modules)"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    loaded = {*said.splitlines()[-1].split()}
    assert "gmdhgen.tabulate.search" in loaded
    assert not loaded & {*UNUSED, *(f"scipy.{name}" for name in SCIPY)}
