"""`result.plot`: figures on Matplotlib. Each takes `ax`, or makes a figure, and returns its axes."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from matplotlib.axes import Axes

from dyna_sim.results.result import Result
from dyna_sim.views.plots import curves, grids, observed, processor, sweeps


def _method(draw: Callable[..., Axes]) -> Callable[..., Axes]:
    @wraps(draw)
    def method(plots: "Plots", *arguments: Any, **options: Any) -> Axes:
        return draw(plots._result, *arguments, **options)

    return method


class Plots:
    """Figures of one result. Those of a single run replay it, and so run any code that its scenario names."""

    def __init__(self, result: Result) -> None:
        self._result = result

    def __call__(self, *, ax: Axes | None = None) -> Axes:
        """The figure that suits the result: its sweep, its learning curves, or else its totals."""
        result = self._result
        if result.manifest.swept_keys:
            return self.sweep(ax=ax)
        axis = curves.natural_axis(result)
        if ("episodes" if axis == "episode" else "progress") in result.manifest.frames:
            return self.curves(axis, ax=ax)
        return self.totals(ax=ax)

    totals = _method(curves.totals)
    curves = _method(curves.curves)
    sweep = _method(sweeps.sweep)
    best = _method(sweeps.best)
    timeline = _method(processor.timeline)
    time_spent = _method(processor.time_spent)
    latency = _method(processor.latency)
    missed_ticks = _method(processor.missed_ticks)
    policy = _method(grids.policy)
    observations = _method(observed.observations)
    values = _method(observed.values)
    backups = _method(grids.backups)
    model_errors = _method(grids.model_errors)
