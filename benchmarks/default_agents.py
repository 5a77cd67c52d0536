"""How near to optimal an agent gets with no settings given. Run: python benchmarks/default_agents.py"""

import dyna_sim as ds


def report(what, world, steps, runs, **keys):
    scenario = ds.Scenario(world=world, stop={"steps": steps}, runs=runs, log=["evaluations"], **keys)
    last = ds.run(scenario).evaluations
    share = 1 - last["regret"] / last["optimal_value"].abs()
    shares = f"optimal in {(share > 1 - 1e-9).mean():.0%} of runs, below half in {(share < 0.5).mean():.0%}"
    print(f"{what:42} {share.mean():6.1%} ± {share.sem():.1%}; {shares}")


for name in "FrozenLake-v1", "Taxi-v4", "CliffWalking-v1":
    report(name, {"kind": "gymnasium", "id": name}, 200_000, 30)

blocking = ds.Scenario.load("blocking").written["world"]
blocking = blocking | {"slip": 0.2, "changes": [blocking["changes"][0] | {"after_step": 5000}]}
for steps in 20_000, 200_000:
    report(f"blocking with slip, {steps:,} steps", blocking, steps, 200)
report("the same at 20,000 with forget = 0", blocking, 20_000, 200, agent={"model.forget": 0})
