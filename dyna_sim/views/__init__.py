"""Views of a result: tables, figures, the report and exports. Nothing here imports SimPy or Numba."""
