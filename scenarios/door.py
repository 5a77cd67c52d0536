"""A door closes once the agent has come to rely on it. How soon does each agent find the other way?"""

import dyna_sim as ds

MAZE = """
........G
.........
.........
.#######{door}
.........
.....S...
"""
DOORWAY = 3 * 9 + 8


def door(sim, trips):
    """Closes after that many goals in a row were reached through it, and logs the steps to the next goal."""
    in_a_row, passed, goals = 0, False, 0
    while in_a_row < trips:
        yield sim.next_step()
        passed = passed or sim.state == DOORWAY
        if sim.episodes > goals:
            in_a_row, passed, goals = in_a_row + 1 if passed else 0, False, sim.episodes
    sim.change(map=MAZE.format(door="#"))
    closed = sim.steps
    while sim.episodes == goals:
        yield sim.next_step()
    sim.log("recovered", sim.steps - closed)


scenario = ds.Scenario(
    world={"map": MAZE.format(door=".")},
    processes=[{"call": door, "options": {"trips": 20}}],
    stop={"steps": 4000},
    arms={"Dyna-Q": {"agent.preset": "dyna-q"}, "Dyna-Q+": {"agent.preset": "dyna-q+"}},
    runs=20,
    log=["events"],
)

events = ds.run(scenario).events
closed, recovered = (
    events[events.kind == kind].groupby("arm", observed=False) for kind in ("change", "recovered")
)
table = recovered.value.agg(recovered="size", median_steps="median")
table.insert(0, "closed", closed.size())
print(
    f"Of {scenario.runs} runs: those in which the door closed, those that recovered, and the steps that took"
)
print(table)
