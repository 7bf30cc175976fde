"""One TOML file for each chip, installed as gmdhgen.targets."""
