import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.support import write_table


def live_members(group):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, own_group = stat.read_text().rpartition(")")[2].split()[:3]
            if int(own_group) == group and state != "Z":
                found.append((stat.parent / "cmdline").read_bytes())
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_killed_build_leaves_no_worker(tmp_path):
    x = np.random.default_rng(0).random((3, 500))
    write_table(tmp_path / "t.csv", a=x[0], b=x[1], c=x[2], y=np.sin(9 * x.prod(axis=0)))
    command = [sys.executable, "-m", "gmdhgen", "build", "t.csv", "--target=uno", "--jobs=2"]
    command += ["--folds=2", "--on=host"]  # which leaves little to do before the searches start
    with subprocess.Popen([*command, "--effort=thorough"], cwd=tmp_path, process_group=0) as build:
        try:
            wait_until(lambda: sum(b"LokyProcess" in each for each in live_members(build.pid)) == 2)
            build.kill()
            wait_until(lambda: not live_members(build.pid))
        finally:
            os.killpg(build.pid, signal.SIGKILL)
