import gc
import os
import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from hypothesis import settings

from gmdhgen.cli.main import main
from gmdhgen.pipeline import fit
from gmdhgen.pipeline.bench import bench_for
from tests.support import QUICK, ROOT, write_table

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
# No test touches the user's cache, and one that fits twice really does.
os.environ["GMDHGEN_CACHE"] = "off"


def bench_on_request(options, target):
    return bench_for(options, target) if options.on else None


# Measuring takes seconds, so a test's fit is as on a machine with no cross compiler,
# unless it says `--on target` or takes the fixture `measuring`.
fit.bench_for = bench_on_request


@pytest.fixture
def measuring(monkeypatch):
    monkeypatch.setattr(fit, "bench_for", bench_for)


@pytest.fixture
def tables_only(monkeypatch):
    """For a test of tables, whose fit would spend most of its time on networks."""
    monkeypatch.setattr("gmdhgen.pipeline.searches.networks", lambda *_: [])


@pytest.fixture
def one_layer(monkeypatch):
    """For a test that takes the layered search only to get some model soon."""
    monkeypatch.setattr("gmdhgen.gmdh.layered._MOST_LAYERS", 1)


@pytest.fixture
def rough_plots(monkeypatch):
    """For a test of a page's text. Plots are drawn, but their margins are not worked out."""
    monkeypatch.setattr("matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--refresh-golden", action="store_true", help="rewrite tests/pins/golden/")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder or a file whose tests share fitted models goes to one worker, to fit them once."""
    for item in items:
        if (group := group_of(item.path)) and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(group))


@cache
def group_of(path):
    if path.parent != ROOT / "tests" and (path.parent / "conftest.py").exists():
        return path.parent.name
    return path.stem if re.search('scope="module"|@cache', path.read_text("utf-8")) else None


def pytest_collection_finish():
    """The libraries and the tests stay to the end, so the collector need not walk them again."""
    gc.freeze()
    gc.set_threshold(50_000)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Whether this is the one line and exit status that bad input gets."""
        one_line = self.status == 2 and self.out == "" and self.err.count("\n") == 1
        return one_line and all(word in self.err for word in words)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        status = main([str(arg) for arg in args])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def dew_point(tmp_path_factory):
    """A folder with train.csv and test.csv of the Magnus formula, and a float model.json."""
    folder = tmp_path_factory.mktemp("dew_point")
    random = np.random.default_rng(1)
    for name, rows in (("train", 2500), ("test", 1000)):
        t, rh = random.uniform(-10, 60, rows), random.uniform(20, 100, rows)
        gamma = np.log(rh / 100) + 17.62 * t / (243.12 + t)
        write_table(folder / f"{name}.csv", t_c=t, rh=rh, dew_c=243.12 * gamma / (17.62 - gamma))
    limits = ["--max-rrse", "0.5%", "--max-time", "0.25ms", "--arithmetic", "float32"]
    assert (
        main(["fit", str(folder / "train.csv"), *QUICK, *limits, "-o", f"{folder}/model.json"]) == 0
    )
    return folder
