"""The commands that turn a saved result into something to look at."""

from pathlib import Path
from typing import Any

import click

from dyna_sim.cli.statistics import load_result

_folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
_arms = click.option(
    "--arm", "arms", multiple=True, metavar="NAME", help="An arm to replay. Default: up to 6."
)
_run = click.option("--run", type=int, metavar="N", help="The run to replay. Default: 0.")


def _out(default: str) -> Any:
    return click.option("--out", type=click.Path(path_type=Path), metavar="PATH", help=f"Default: {default}.")


@click.command()
@_folder
@_arms
@_run
@_out("DIR/report.html")
def report(folder: Path, arms: tuple[str, ...], run: int | None, out: Path | None) -> None:
    """Write a page with a saved result's table, figures and replay.

    Replaying runs any code that the scenario names, so use it only on results that you trust.
    """
    from dyna_sim.views.report import save_report

    out = out or folder.expanduser() / "report.html"
    save_report(load_result(folder), out, arms or None, run)
    click.echo(f"Saved {out}")


@click.command()
@_folder
@click.option(
    "--format", "kind", type=click.Choice(["csv", "trace", "gif"]), default="csv", show_default=True
)
@_arms
@_run
@click.option("--steps", type=int, nargs=2, metavar="FIRST LAST", help="The steps to replay. Default: all.")
@click.option(
    "--frame", "names", multiple=True, metavar="NAME", help="CSV: a frame. Default: all that were logged."
)
@click.option("--pictures", type=int, metavar="N", help="GIF: how many pictures. Default: 120.")
@_out("DIR/csv, DIR/trace.json or DIR/replay.gif")
def export(
    folder: Path,
    kind: str,
    arms: tuple[str, ...],
    run: int | None,
    steps: tuple[int, int] | None,
    names: tuple[str, ...],
    pictures: int | None,
    out: Path | None,
) -> None:
    """Write a saved result as CSV, or one run as a trace for Perfetto or a GIF.

    A trace, a GIF, and CSV with --arm, --run or --steps are replays, which run any code that the
    scenario names.
    """
    from dyna_sim.views import exports

    if names and kind != "csv":
        raise click.UsageError("--frame goes with --format csv")
    if pictures is not None and kind != "gif":
        raise click.UsageError("--pictures goes with --format gif")
    result = load_result(folder)
    paths = [out or folder.expanduser() / {"csv": "csv", "trace": "trace.json", "gif": "replay.gif"}[kind]]
    if kind == "trace":
        exports.save_trace(result, paths[0], arms or None, run, steps)
    elif kind == "gif":
        exports.save_gif(result, paths[0], arms or None, run, steps, 120 if pictures is None else pictures)
    elif arms or run is not None or steps:
        if len(arms) > 1 or out is None:
            raise click.UsageError("CSV of one run takes at most one --arm, and --out for its folder")
        paths = exports.save_csv(_one_run(result, next(iter(arms), None), run, steps, names), out, names)
    else:
        paths = exports.save_csv(result, paths[0], names)
    click.echo("\n".join(f"Saved {path}" for path in paths))


def _one_run(result: Any, arm: str | None, run: int | None, steps: Any, names: tuple[str, ...]) -> Any:
    from dyna_sim.views.choosing import chosen_run, chosen_steps

    row = chosen_run(result, arm, run)
    only_steps = steps and chosen_steps(row, steps)
    return result.replay(row["arm"], row["run"], log=names or result.manifest.frames, only_steps=only_steps)
