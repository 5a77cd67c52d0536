"""A result in the formats of other programs."""

from dyna_sim.views.exports.csv import save_csv
from dyna_sim.views.exports.gif import save_gif
from dyna_sim.views.exports.trace import save_trace

__all__ = ["save_csv", "save_gif", "save_trace"]
