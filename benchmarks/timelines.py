"""Speed on a timeline for each run: `python benchmarks/timelines.py [RUNS]`.

The work is Dyna-Q on the shortcut maze for 6000 steps, with about 10 backups a step and nothing logged.
An update is one real or hypothetical experience. The last line compares two cores with one.
"""

import sys
import time

import dyna_sim as ds

JITTER = {"kind": "lognormal", "mean": "1ms", "cv": 0.5}
CASES = {
    "random decide, serial k": ({"decide": JITTER}, {"k": 10}),
    "random decide, background": ({"decide": JITTER}, {"kind": "background"}),
    "random backup, serial k": ({"backup": JITTER}, {"k": 10}),
    "random backup, never": ({"backup": JITTER}, {"kind": "background", "preempt": "never"}),
}


def updates_a_second(costs, schedule, runs, jobs, clock):
    scenario = ds.Scenario(
        world=ds.Scenario.load("shortcut").written["world"],
        agent={"search": {"kind": "pairs"}},
        costs={"step": "10ms", "decide": "1ms", "learn": "1ms", "backup": "1ms"} | costs,
        schedule=schedule,
        stop={"steps": 6000},
        runs=runs,
        log=[],
    )
    rates = []
    for _ in range(3):  # the first also compiles, and starts the workers
        began = clock()
        totals = ds.run(scenario, jobs=jobs, progress=False).runs
        rates.append((totals.steps + totals.backups).sum() / (clock() - began))
    return max(rates)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 10
    for name, case in CASES.items():
        rate = updates_a_second(*case, runs, 1, time.process_time)
        print(f"{name:28}{rate / 1e6:6.2f} M updates a CPU second", flush=True)
    first = next(iter(CASES.values()))
    one, two = (updates_a_second(*first, 10 * runs, jobs, time.perf_counter) for jobs in (1, 2))
    print(f"two cores give {two / one:.2f} times one")
