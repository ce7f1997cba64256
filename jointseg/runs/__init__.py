"""A run from start to end: its inputs, the loop over sweeps, and its result."""
