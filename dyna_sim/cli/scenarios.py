"""The commands that take a scenario."""

from pathlib import Path
from typing import Any

import click

from dyna_sim.scenario.files import bundled, locate, read_assignment, read_toml

with_assignments = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Override a key, such as schedule.k=50."
)


def load_scenario(name: str, assignments: tuple[str, ...], **keys: Any) -> Any:
    from dyna_sim.scenario.scenario import Scenario

    given = {key: value for key, value in keys.items() if value is not None}
    layer = dict(map(read_assignment, assignments)) | given
    scenario = Scenario.load(name, layer)
    for key in sorted(scenario.set_by_every_arm.intersection(layer)):
        is_swept = key in scenario.arms[0].swept
        fix = f"sweep.{key}=[{layer[key]}]" if is_swept else f"arms.NAME.{key}={layer[key]}"
        click.echo(f"Warning: {key} has no effect, since every arm overrides it. Use --set {fix!r}", err=True)
    return scenario


@click.command()
@click.argument("name_or_file")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Default: results/NAME-HASH.")
@click.option("--runs", type=int, metavar="N", help="Runs of each arm.")
@click.option("--seed", type=int, metavar="N", help="The seed of all random streams.")
@click.option("--jobs", type=int, metavar="N", help="Cores to use. Default: all.")
@with_assignments
@click.option("--overwrite", is_flag=True, help="Replace another result in the folder.")
@click.option("--dask", metavar="ADDRESS", help="Do the work on the Dask cluster with this scheduler.")
def run(
    name_or_file: str, out: Path | None, runs: int | None, seed: int | None, assignments: Any, **options: Any
) -> None:
    """Run a scenario, print its table, and save its frames and a figure.

    Runs that are already in the folder are kept, so the same command resumes a study.
    """
    from dyna_sim import study
    from dyna_sim.views.overview import save_figure
    from dyna_sim.views.table import table

    scenario = load_scenario(name_or_file, assignments, runs=runs, seed=seed)
    folder = out or study.default_folder(scenario)
    result = study.run(scenario, out=folder, progress=True, **options)
    click.echo(table(result))
    save_figure(result, folder / "figure.png")
    click.echo(f"\nSaved in {folder}")


@click.command("list")
def list_bundled() -> None:
    """List the bundled scenarios."""
    width = max(map(len, bundled()))
    for name, path in bundled().items():
        click.echo(f"{name:{width}}  {read_toml(path)['question']}")


@click.command()
@click.argument("name_or_file")
@with_assignments
def show(name_or_file: str, assignments: tuple[str, ...]) -> None:
    """Print a scenario as TOML, to save and edit."""
    scenario = load_scenario(name_or_file, assignments)
    # As it stands, a file keeps its comments.
    text = scenario.to_toml() if assignments else locate(name_or_file).read_text("utf-8-sig")
    click.echo(text, nl=False)
