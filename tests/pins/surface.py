"""What a user's program can rely on, as a set of one-line facts.

A release's facts come from running this file with that release installed:
`python tests/pins/surface.py > tests/pins/surface-VERSION.txt`.
"""

import contextlib
import inspect
import io
import json
import re
import tempfile
from dataclasses import fields
from pathlib import Path

import gmdhgen
import gmdhgen.sklearn
import gmdhgen.testing
from gmdhgen.cli.commands import parser
from gmdhgen.cli.main import main
from gmdhgen.emit.options import ExportOptions
from gmdhgen.options import FitOptions, Reading

SAMPLES = Path(__file__).resolve().parents[1] / "formats"
LOT = Path(__file__).resolve().parents[2] / "examples/lot"
CONTEXT = """
{% for key in model %}model.{{ key }} {% endfor %}
{% for key in model.inputs[0] %}model.inputs[].{{ key }} {% endfor %}
{% for key in model.output %}model.output.{{ key }} {% endfor %}
{{ "name" if name }} {{ "version" if version }} {{ "file" if file }}
"""


def python_facts():
    yield from (f"gmdhgen.{name}" for name in gmdhgen.__all__ if hasattr(gmdhgen, name))
    for kind in (gmdhgen.GmdhgenError, gmdhgen.GmdhgenWarning):
        yield from (f"{kind.__name__} is {base.__name__}" for base in kind.__mro__[1:])
    public = {f"gmdhgen.{name}": getattr(gmdhgen, name) for name in ("fit", "load", "Model")}
    for module in (gmdhgen.sklearn, gmdhgen.testing):
        for name, thing in vars(module).items():
            if re.match("assert_|Compiled|[A-Z].*(Regressor|Classifier)$", name):
                public[f"{module.__name__}.{name}"] = thing
    for name, thing in public.items():
        if thing is not gmdhgen.Model:  # users get one from fit or load
            yield from _arguments(name, thing)
        for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            if member[0] != "_" and isinstance(value, property):
                yield f"{name}.{member}"
            elif member[0] != "_" and getattr(value, "__module__", "").startswith("gmdhgen"):
                yield from _arguments(f"{name}.{member}", value)
    for use, options in (("fit", FitOptions), ("export", ExportOptions), ("reading", Reading)):
        yield from (f"{use} option {field.name}" for field in fields(options))


def _arguments(name, function):
    yield name
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            yield f"{name} takes options"
            continue
        yield f"{name} takes {each.name}"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{name} takes {each.name} at {at}"
        if each.default is each.empty:
            yield f"{name} needs {each.name}"


def command_facts():
    yield from _flags("gmdhgen", parser())


def _flags(command, reader):
    yield command
    places = [action for action in reader._actions if not action.option_strings]
    for action in reader._actions:
        if isinstance(action.choices, dict):
            for name, inner in action.choices.items():
                yield from _flags(f"{command} {name}", inner)
            continue
        for name in action.option_strings or [f"argument {places.index(action) + 1}"]:
            yield f"{command} takes {name}{' alone' if action.nargs == 0 else ''}"
            yield from (f"{command} takes {name} {choice}" for choice in action.choices or ())
            if action.required:
                yield f"{command} needs {name}"


def json_facts():
    Path("line.csv").write_text("x,y\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(24)))
    tray = (LOT / "tray.csv").read_text().splitlines(keepends=True)
    Path("tray.csv").write_text("".join(x for x in tray if x.startswith(("serial", "S101"))))
    fit = ("line.csv", "--target=atmega328p", "--effort=quick", "--max-rrse=1%", "--jobs=1")
    commands = {
        "fit": ("fit", *fit, "-o", "fitted.json"),
        "build": ("build", *fit),
        "inspect": ("inspect", "line.csv"),
        "inspect classes": ("inspect", SAMPLES / "classifier-v1.answers.csv", "--predict=state"),
        "targets": ("targets",),
        "targets one": ("targets", "atmega328p"),
        "refit": ("refit", SAMPLES / "lot-v1.json", LOT / "unit.csv", "-o", "unit.json"),
        "refit tray": ("refit", SAMPLES / "lot-v1.json", "tray.csv", "--per-unit=serial", "-otray"),
    }
    for kind in ("model", "fixed", "classifier", "lot", "unit"):
        commands[f"show {kind}"] = ("show", SAMPLES / f"{kind}-v1.json")
    for kind in ("model", "fixed", "classifier"):
        files = (SAMPLES / f"{kind}-v1.json", SAMPLES / f"{kind}-v1.answers.csv")
        commands[f"verify {kind}"] = ("verify", *files, "--on=target" * (kind == "model"))
    for name, words in commands.items():
        yield from _keys(f"{name}: ", json.loads(_run(*filter(None, words), "--json")))


def _keys(path, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _keys(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _keys(f"{path}[]", inner)


def c_facts():
    """Files, the headers' names and declarations, and the macros that a user may define."""
    for kind, flags in {
        "model": (),
        "fixed": (),
        "classifier": (),
        "lot": (),
        "external-fixed": ("--coefficients=external",),
    }.items():
        model = SAMPLES / f"{kind.removeprefix('external-')}-v1.json"
        _run("export", model, "--name=m", "--self-test", "--host-test", "--out-dir", kind, *flags)
        for file in Path(kind).iterdir():
            code = re.sub(r"/\*.*?\*/", "", file.read_text(encoding="utf-8"), flags=re.S)
            # An inline definition declares its function too.
            code = re.sub(r"^M_WRAPPER (.*?)\n{.*?^}", r"\1;", code, flags=re.S | re.M)
            names = re.findall(r"#\s*if(?:n?def| !?defined)[ (](M_\w+)", code)
            if file.suffix == ".h":
                names += re.findall(r"\b[mM]_\w+", code)
                names += re.findall(r"\b[mM]_\w+ += -?\d+", code)
                names += re.findall(
                    r"^ *(\w[\w *]*(?:\([^()]*\)|\[\w*\])?)(?:\s+M_\w+)?;", code, re.M
                )
            yield f"{kind}: {file.name}"
            for name in names:
                yield f"{kind}: {file.name}: {' '.join(name.split()).replace('( ', '(')}"


def template_facts():
    Path("style/c").mkdir(parents=True)
    Path("style/c/banner.j2").write_text(f"/* {CONTEXT} */")
    _run("export", SAMPLES / "model-v1.json", "--name=styled", "--templates=style")
    yield from Path("styled.h").read_text(encoding="utf-8")[2:].partition("*/")[0].split()


def _run(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = main([str(word) for word in words])
    assert status in (0, 1), words
    return out.getvalue()


PARTS = {
    "python": python_facts,
    "command": command_facts,
    "json": json_facts,
    "c": c_facts,
    "template": template_facts,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for part, facts in PARTS.items():
            # Whether a point has this key depends on what the search finds.
            found = {fact for fact in facts() if not fact.endswith("front[].rmse_upper")}
            print(*(f"{part} {fact}" for fact in sorted(found)), sep="\n")
