"""What a reader of a result's table should know. Each function returns its sentences, if any."""

from dyna_sim.results.goal_notes import bonus_in_evaluations, bonus_outweighs_goal, goal_never_found
from dyna_sim.results.result import Result


def notes(result: Result) -> list[str]:
    every = _defaults, _cut_off, goal_never_found, bonus_outweighs_goal, bonus_in_evaluations, _bonus_traps
    return [sentence for note in every for sentence in note(result)]


def _defaults(result: Result) -> list[str]:
    if all(result.manifest.settings(arm)["agent"]["learner"]["kind"] == "linear" for arm in result.arms):
        return []  # they are all about tables
    defaults = ", ".join(f"{key} = {value}" for key, value in result.manifest.scenario["defaults"].items())
    return [f"Defaults that follow the world: {defaults}."]


def _cut_off(result: Result) -> list[str]:
    cut = result.runs[result.runs["stopped_by"] == "limit"]
    if cut.empty:
        return []
    return [
        f"{len(cut)} of {len(result.runs)} runs were cut off at {cut['steps'].max():,} steps, "
        "short of stop.episodes. Give stop.steps to go further."
    ]


def _bonus_traps(result: Result) -> list[str]:
    for arm in result.runs.loc[result.runs["backups"] > 0, "arm"].unique():
        agent = result.manifest.settings(arm)["agent"]
        bonus, search = agent["bonus"], agent["search"]
        only_tried = search.get("actions") == "tried" or search["kind"] in ("pairs", "replay", "trajectory")
        if (
            only_tried
            and bonus["weight"]
            and bonus["where"] == "backup"
            and agent["model"]["prior"] != "world"
        ):
            return [
                f"In {arm!r} the bonus raises only tried actions, which keeps the agent from the others. "
                'Use the search "uniform" with actions = "any", as the preset dyna-q+ does, or set '
                'agent.bonus.where = "choice".'
            ]
    return []
