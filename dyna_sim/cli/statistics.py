"""The commands that judge a saved result."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dyna_sim.scenario.files import read_assignment

_folder = click.argument("folder", type=click.Path(path_type=Path))
_metric = click.option("--metric", default="reward", show_default=True, help="A column of the runs frame.")
_equal = click.option(
    "--equal",
    type=click.Choice(["time", "steps", "episodes"]),
    default="time",
    show_default=True,
    help="What the arms must have had the same of.",
)


def _keys(name: str, help: str) -> Callable[..., Any]:
    def split(context: Any, option: Any, given: tuple[str, ...]) -> list[str]:
        return [key.strip() for keys in given for key in keys.split(",")]

    return click.option(name, multiple=True, metavar="KEY", callback=split, help=help)


def load_result(folder: Path) -> Any:
    from dyna_sim.loading import load

    with warnings.catch_warnings(record=True) as caught:
        result = load(folder)
    for warning in caught:
        click.echo(f"Warning: {warning.message}", err=True)
    return result


@click.command()
@_folder
@_metric
def summary(folder: Path, metric: str) -> None:
    """Print each arm's mean, median and interquartile mean, with 95% intervals."""
    from dyna_sim.views.verdicts import summary_text

    click.echo(summary_text(load_result(folder), metric))


@click.command()
@_folder
@click.argument("a")
@click.argument("b")
@_metric
@_equal
def compare(folder: Path, a: str, b: str, metric: str, equal: str) -> None:
    """Print arm A less arm B, run for run, with a 95% interval."""
    from dyna_sim.views.verdicts import comparison_text

    click.echo(comparison_text(load_result(folder).compare(a, b, metric=metric, equal=equal)))


@click.command()
@_folder
@click.argument("key", default="arm")
@_keys("--by", "A swept key with an answer for each of its values.")
@_keys("--tune", "A swept key to choose on half the runs, and score on the others.")
@click.option("--where", multiple=True, metavar="KEY=VALUE", help="Hold a swept key, or variant, at a value.")
@_metric
@_equal
@click.option("--minimize/--maximize", default=None, help="Default: by the metric; reward is maximized.")
def best(folder: Path, key: str, where: tuple[str, ...], **options: Any) -> None:
    """Print the best value of a swept KEY, or the best arm, and those not told apart from it.

    For example: dyna-sim best DIR schedule.k --by costs.backup
    """
    from dyna_sim.views.verdicts import best_text

    found = load_result(folder).best(key, where=dict(map(read_assignment, where)), **options)
    click.echo(best_text(found, options["metric"], options["tune"]))
