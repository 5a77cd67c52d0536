"""Results: frames, storage and statistics. Nothing here imports SimPy or Numba."""
