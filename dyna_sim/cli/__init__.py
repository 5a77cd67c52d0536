"""The command line. Commands import the rest only when they run, so that `--help` is quick."""

import traceback
from typing import Any

import click

from dyna_sim import __version__
from dyna_sim.cli import scenarios, solving, statistics, viewing
from dyna_sim.errors import RunError, ScenarioError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except ScenarioError as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(2)
        except RunError as error:
            if error.__cause__:  # the user's own code raised
                traceback.print_exception(error.__cause__)
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Simulate Sutton's Dyna when thinking takes time.

    Start with: dyna-sim run blocking
    """


main.add_command(scenarios.run)
main.add_command(scenarios.list_bundled)
main.add_command(scenarios.show)
main.add_command(solving.solve)
main.add_command(viewing.report)
main.add_command(viewing.export)
main.add_command(statistics.summary)
main.add_command(statistics.compare)
main.add_command(statistics.best)
