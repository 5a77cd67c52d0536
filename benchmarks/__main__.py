"""Prints a table of times, rates and peak memory. Run it on an idle machine."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import click

from benchmarks.harness import Case, Measured, measure

ROOT = Path(__file__).parents[1]
GROUPS = ["engine", "worlds", "parts", "continuous", "studies", "views"]


def all_cases() -> dict[str, Case]:
    modules = {group: import_module(f"benchmarks.{group}") for group in GROUPS}
    return {f"{group}: {case.name}": case for group, module in modules.items() for case in module.cases()}


def measure_apart(name: str) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-m", "benchmarks", "--only", name]
        printed = subprocess.check_output(words, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)})
    return Measured(*json.loads(printed.splitlines()[-1]))


def rate(per_second: float, unit: str) -> str:
    scale, prefix = (1e6, " M") if per_second >= 1e5 else (1, "")
    decimals = (per_second < 10 * scale) + (per_second < 100 * scale)
    return f"{per_second / scale:,.{decimals}f}{prefix} {unit}/s"


@click.command()
@click.argument("pattern", default="")
@click.option(
    "--peer",
    multiple=True,
    metavar="NAME=COMMAND",
    help="A program to time in the same run. The first word that it prints is its updates a second.",
)
@click.option("--only", hidden=True)
def main(pattern: str, peer: tuple[str, ...], only: str | None) -> None:
    """Times the cases whose names match PATTERN, a regular expression."""
    cases = all_cases()
    if only:
        click.echo(json.dumps(measure(cases[only])))
        return
    click.echo("| case | seconds | rate | peak MB |\n|---|--:|--:|--:|")
    for name, _, words in (each.partition("=") for each in peer):
        best = max(float(subprocess.check_output(shlex.split(words)).split()[0]) for _ in range(3))
        click.echo(f"| peer: {name} | | {rate(best, 'updates')} | |")
    for name, case in cases.items():
        if re.search(pattern, name):
            seconds, count, megabytes = measure_apart(name)
            shown = rate(count / seconds, case.unit) if case.unit else ""
            click.echo(f"| {name} | {seconds:.3f} | {shown} | {megabytes:.0f} |")


main()
