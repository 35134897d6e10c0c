"""Many sensor sets: sweeps, the best set, the frontier and adaptive plans."""
