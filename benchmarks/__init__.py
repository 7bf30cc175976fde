"""The measurements behind the documented figures. Run them from the checkout."""

import os

# Seconds are those of a first build.
os.environ["GMDHGEN_CACHE"] = "off"
