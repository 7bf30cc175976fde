"""What one build keeps for the next."""

import os
import stat
import sys
from pathlib import Path

import numpy as np
import pytest

from gmdhgen import cache
from gmdhgen.cache import cached
from gmdhgen.gmdh.breeding import Breeder
from gmdhgen.model.file import read_model
from gmdhgen.options import FitOptions
from gmdhgen.pipeline import bench
from gmdhgen.pipeline.chips import check_rows
from gmdhgen.pipeline.export import bare_sources
from gmdhgen.run import simavr
from gmdhgen.run.slowest_input import slowest_input
from tests.support import QUICK, ROOT, write_table
from tests.toolchains import require_chip

CALLS = []


def noted(*arguments):
    CALLS.append(arguments)
    return [repr(each) for each in arguments]


def drawn(random):
    CALLS.append(random)
    return random.random(3).tolist()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    CALLS.clear()
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "kept"))
    yield tmp_path / "kept" / "gmdhgen"
    cache._store.cache_clear()


def test_a_result_is_worked_out_once_for_each_content(folder):
    rows = np.arange(6.0)
    unlike = [rows, rows.reshape(2, 3), rows.view(np.int64), rows + 1e-15, 0.0, -0.0, 0, "0"]
    first = [cached(noted, each) for each in unlike]
    assert first == [[repr(each)] for each in unlike]
    assert [cached(noted, each) for each in [rows.copy(), *unlike[1:]]] == first
    assert len(CALLS) == len(unlike)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.skipif(sys.platform != "linux", reason="other platforms have other folders")
def test_the_default_folder_is_in_the_users_cache(tmp_path, monkeypatch):
    monkeypatch.delenv(cache.VARIABLE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cached(noted)
    assert len([*tmp_path.glob("gmdhgen/*")]) == 1


def test_a_generator_goes_on_as_if_it_had_been_drawn_from():
    expected = np.random.default_rng(5).random(7).tolist()
    for _ in range(2):
        random = np.random.default_rng(5)
        assert [*cached(drawn, random), *cached(drawn, random), random.random()] == expected
    assert len(CALLS) == 2


def test_other_source_or_libraries_share_no_entry(tmp_path, monkeypatch):
    source = tmp_path / "package" / "part" / "module.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "package" / "cache.py"))
    monkeypatch.setattr(cache, "_installation", cache._installation.__wrapped__)
    for text, version, calls in [("a", "1", 1), ("b", "1", 2), ("b", "2", 3), ("a", "1", 3)]:
        source.write_text(text)
        monkeypatch.setattr("importlib.metadata.version", lambda _, own=version: own)
        cached(noted)
        assert len(CALLS) == calls


@pytest.mark.parametrize(
    "damaged", [lambda _: b"", lambda own: own[:-5], lambda own: own.replace(b"abc", b"abd")]
)
def test_a_damaged_entry_is_made_anew(folder, damaged):
    cached(noted, "abc")
    [entry] = folder.iterdir()
    entry.write_bytes(damaged(entry.read_bytes()))
    assert [cached(noted, "abc") for _ in range(2)] == [["'abc'"]] * 2
    assert len(CALLS) == 2


@pytest.mark.parametrize("state", ["off", "a file", "open to others", "another's", "full"])
def test_a_folder_that_cannot_serve_changes_nothing(state, folder, tmp_path, monkeypatch):
    def cut_off(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.chdir(tmp_path)
    if state == "off":
        monkeypatch.setenv(cache.VARIABLE, "Off")
    elif state == "a file":
        folder.parent.touch()
    elif state == "open to others":
        folder.mkdir(parents=True)
        folder.chmod(0o770)
    elif state == "another's":
        monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    else:
        monkeypatch.setattr(Path, "write_bytes", cut_off)
    assert [cached(noted, 1) for _ in range(2)] == [["1"]] * 2
    assert len(CALLS) == 2
    assert not [*tmp_path.rglob("gmdhgen/*")]


def test_the_folder_keeps_to_its_size_and_to_what_is_in_use(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 100_000)
    folder.mkdir(0o700, parents=True)
    (folder / "notes.txt").touch()
    for number in range(60):
        cached(noted, "in use")
        cached(noted, str(number).ljust(5000))
        assert sum(each.stat().st_size for each in folder.iterdir()) <= 100_000
        for each in folder.iterdir():
            os.utime(each, (0, each.stat().st_mtime - 1))
    assert CALLS.count(("in use",)) == 1
    assert (folder / "notes.txt").exists()


@pytest.mark.parametrize(
    ("flags", "limits"),
    [
        (
            ["--predict=y", "--ignore=kind", "--arithmetic=float32", "--polynomial"],
            ["--max-rrse=90%", "--max-rrse=50%"],
        ),
        (
            ["--classify=kind", "--ignore=y", "--family=tree"],
            ["--max-cycles=200", "--max-cycles=60"],
        ),
    ],
)
def test_a_rebuild_with_another_limit_writes_what_a_first_build_does(
    cli, folder, monkeypatch, flags, limits
):
    random = np.random.default_rng(0)
    a, b, c = random.uniform(1, 2, (3, 70)).round(2)
    y = (a * b - c + random.normal(0, 0.05, 70)).round(2)
    write_table("t.csv", a=a, b=b, c=c, y=y, kind=np.where(y > 0.7, "high", "low"))
    found, read = [], cache._Store.read
    monkeypatch.setattr(cache._Store, "read", lambda *own: found.append(read(*own)) or found[-1])

    def fitted(limit):
        found.clear()
        return cli("fit", "t.csv", *QUICK, *flags, limit, "-o", "m.json"), Path(
            "m.json"
        ).read_text()

    first, again = map(fitted, limits)
    assert any(found)
    monkeypatch.setenv(cache.VARIABLE, "off")
    assert first != again == fitted(limits[1])
    assert not found


def test_a_search_under_a_tighter_limit_breeds_only_the_further_levels(cli, monkeypatch):
    a, b, c = np.random.default_rng(0).uniform(1, 2, (3, 3000))
    write_table("t.csv", a=a, b=b, c=c, y=np.sqrt(a * b) + c**2 / b)
    levels, breed = [], Breeder.breed
    monkeypatch.setattr(Breeder, "breed", lambda *own: levels.append(own[1]) or breed(*own))

    def fitted(limit):
        levels.clear()
        flags = "--arithmetic=float32", "--polynomial", "--no-exact", f"--max-rrse={limit}"
        cli("fit", "t.csv", *QUICK, *flags, "-o", "m.json")
        return levels.copy(), Path("m.json").read_text()

    (first, _), (further, again) = fitted("40%"), fitted("8%")
    monkeypatch.setenv(cache.VARIABLE, "off")
    assert first and further
    assert fitted("8%") == ([*first, *further], again)


def test_the_slowest_input_is_sought_again_for_other_machine_code_and_by_verify(
    cli, tmp_path, monkeypatch
):
    require_chip("atmega328p")
    searches, path = [], ROOT / "tests/formats/model-v1.json"
    monkeypatch.setattr(
        bench, "slowest_input", lambda *own: searches.append(1) or slowest_input(*own)
    )
    monkeypatch.setattr("gmdhgen.run.slowest_input._ROUNDS", 1)
    model, header = read_model(path), tmp_path / "forced.h"
    options = FitOptions(target="atmega328p", flags=f"-include {header}")

    def measured(forced):
        header.write_text(forced)
        simavr._built.cache_clear()
        own = bench.bench_for(options, model.target)
        return own.trial(model, bare_sources(model), check_rows(model)[:20]).measured

    assert measured("") == measured("/* the same code */")
    assert len(searches) == 1
    assert measured('#pragma GCC optimize "O0"').cost.cycles > measured("").cost.cycles
    assert len(searches) == 2
    for count in (3, 4):
        cli("verify", path, path.with_suffix(".answers.csv"), "--on=target")
        assert len(searches) == count
