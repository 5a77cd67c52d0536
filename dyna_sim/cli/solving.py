"""The command that gives exact answers."""

import click

from dyna_sim.cli.scenarios import with_assignments
from dyna_sim.scenario.files import read_assignment


@click.command()
@click.argument("name_or_file")
@click.option("--discount", type=float, metavar="G", help="Default: the agent's.")
@click.option("--arm", metavar="NAME", help="Default: each arm that differs in world or discount.")
@with_assignments
def solve(name_or_file: str, discount: float | None, arm: str | None, assignments: tuple[str, ...]) -> None:
    """Print the optimal start value and shortest path of each phase of a scenario's world, or of a map."""
    from dyna_sim import solving

    scenario = solving.read_source(name_or_file, dict(map(read_assignment, assignments)))
    frame = solving.solve(scenario, discount, arm=arm).dropna(axis="columns", how="all")
    cells = frame.astype(object).map(lambda cell: f"{cell:.6g}" if isinstance(cell, float) else str(cell))
    click.echo(cells.where(frame.notna(), "-").to_string(index=False))
