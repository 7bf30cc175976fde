import shutil

import numpy as np
import pytest

from gmdhgen.cli.main import main
from tests.support import QUICK, write_table

ODD_NAMES = ["</svg><script>x</script>", r"$\frac{a$ 温度", '{{7*7}}, "q"', "-<b>y</b>&amp;"]


@pytest.fixture(scope="session")
def fixed_models(tmp_path_factory, dew_point):
    folder = tmp_path_factory.mktemp("fixed")
    for arithmetic, options in (
        ("fixed16", "--target uno --max-cycles 700 --scale t_c=0.01 --range rh=0:100"),
        ("fixed32", "--target cortex-m3 --max-cycles 200 --method layered"),
    ):
        flags = [*options.split(), "--effort=quick", "--arithmetic", arithmetic]
        model = f"{folder}/{arithmetic}.json"
        assert main(["fit", f"{dew_point}/train.csv", *flags, "-o", model]) == 0
    return folder


@pytest.fixture(scope="session")
def pages(tmp_path_factory, dew_point, fixed_models):
    """A folder with the pages of a float model, one with odd names, and one in fixed point."""
    folder = tmp_path_factory.mktemp("pages")
    shutil.copytree(dew_point, folder, dirs_exist_ok=True)
    random = np.random.default_rng(0)
    x = random.uniform(1, 2, (3, 80))
    y = x.prod(axis=0) * random.normal(1, 0.02, 80)
    write_table(folder / "odd.csv", dict(zip(ODD_NAMES, [*x, y], strict=True)))
    odd = [str(folder / name) for name in ("odd.csv", "odd.json")]
    options = ["--method=layered", "--criterion=mdl", "--max-rel-error=1%"]
    assert main(["fit", odd[0], *QUICK, *options, "-o", odd[1]]) == 1
    shutil.copy(fixed_models / "fixed16.json", folder)
    for model, table in (("model", "test"), ("odd", "odd"), ("fixed16", "test")):
        files = [f"{folder}/{model}.json", f"{folder}/{table}.csv", "-o", f"{folder}/{model}.html"]
        assert main(["report", *files]) == 0
    return folder
