"""A user's functions as a workload of the engine."""
