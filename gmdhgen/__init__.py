"""From a table to C that meets an error and time budget."""
