"""Runs of C whose coefficients are external, with those of one unit."""

from gmdhgen.emit.blob import to_blob
from gmdhgen.emit.c import coefficient_literals
from gmdhgen.emit.rendering import render
from gmdhgen.ir.program import Program
from gmdhgen.signature import Signature
from gmdhgen.verify.run import Job

_ENTRY = "gmdhgen_unit"


def from_ram(job: Job, name: str, unit: Program) -> Job:
    """`job` calls a function of x alone; this calls its twin, as firmware does once it is up."""
    return _through_caller(job, name, blob=None, values=coefficient_literals(unit))


def from_blob(job: Job, name: str, unit: Program, signature: Signature) -> Job:
    """The same, with NAME_load before every call."""
    return _through_caller(job, name, blob=list(to_blob(unit, signature)))


def _through_caller(job: Job, name: str, **context: object) -> Job:
    called = job.driver_context | {"entry": _ENTRY, "function": f"{job.entry}_with"}
    caller = render("verify/unit.c.j2", **called, name=name, **context)
    return job._replace(sources={**job.sources, "gmdhgen-unit.c": caller}, entry=_ENTRY)
