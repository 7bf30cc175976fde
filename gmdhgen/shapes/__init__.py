"""The range and the directions that an output is to keep: asked for, or implied by its source."""
