"""One network for many units, each with coefficients of its own."""
