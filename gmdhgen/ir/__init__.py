"""The Program, and what reads it: the simulator and the cost model."""
