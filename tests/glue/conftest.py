import shutil

import pytest

from tests.support import ROOT


@pytest.fixture
def examples(tmp_path):
    """A copy of the example projects, in a folder with a space in its name."""
    generated = ("gas_z*", "build", "libraries", "lib", "ntc.[ch]", "dew_point.[ch]")
    ignore = shutil.ignore_patterns(*generated)
    return shutil.copytree(ROOT / "examples", tmp_path / "my firmware", ignore=ignore)
