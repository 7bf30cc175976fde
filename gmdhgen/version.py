"""The release number, which also stands in generated files."""

VERSION = "0.3.0"
