"""At what upkeep does prioritized sweeping fall behind uniform search?"""

import dyna_sim as ds

sweep = {
    "agent.search.kind": ["uniform", "prioritized"],
    "costs.upkeep": [f"{ms}ms" for ms in (0, 1, 2, 3, 4, 5, 6, 8)],
}
for slip in 0.0, 0.2:
    result = ds.run(
        ds.Scenario.load("search-cost").override({"world.slip": slip}, sweep=sweep, runs=100, log=[])
    )
    print(f"Slip {slip}: sweeping's goals less uniform search's, with 95% intervals")
    for upkeep in sweep["costs.upkeep"]:
        lead = result.compare(f"search=prioritized, upkeep={upkeep}", f"search=uniform, upkeep={upkeep}")
        print(f"  {upkeep}: {lead['difference']:+.0f} ({lead['low']:+.0f} to {lead['high']:+.0f})")
