"""Writes measured keys into a target file's text, keeping the rest as its author wrote it."""

from collections.abc import Mapping

import msgspec
import tomlkit

from gmdhgen.target_file import FORMAT_VERSION, Source


def rewritten(source: Source, keys: Mapping[str, object], toolchain: Mapping[str, object]) -> str:
    """`source` with new values for `keys`, and for those of its [toolchain] table."""
    document = tomlkit.parse(source.text.replace("\r\n", "\n"))
    if source.alias is not None:
        document.update(document.pop("aliases")[source.alias].unwrap())
    if toolchain:
        document.setdefault("toolchain", {}).update(toolchain)
    document.pop("prices", None)
    document.update({"format_version": FORMAT_VERSION, **msgspec.to_builtins(keys)})
    return tomlkit.dumps(document)
