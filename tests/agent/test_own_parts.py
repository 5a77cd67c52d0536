"""Users' parts, starting from the manual's examples."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dyna_sim as ds

ROOT = Path(__file__).parents[2]
EXAMPLES = dict(
    re.findall(r"```python\n# (\w+)\.py\n(.*?)```", (ROOT / "docs/own-parts.md").read_text(), re.DOTALL)
)
ROLES = {"hysteretic": "learner", "matching": "policy", "window": "model", "backwards": "search"}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Saves an example, with one edit, and returns its kind."""
    monkeypatch.chdir(tmp_path)

    def save(name, old="", new=""):
        assert old in EXAMPLES[name]
        Path(f"{name}.py").write_text(EXAMPLES[name].replace(old, new))
        return f"{name}.py:{name.title()}"

    return save


def run(out=None, **agent):
    keys = {"world": {"map": "S..G"}, "stop": {"steps": 60}, "runs": 2, "log": ["values"]}
    return ds.run(ds.Scenario(**keys, agent=agent), jobs=1, out=out)


@pytest.mark.parametrize("name", ROLES)
def test_the_examples_pass_their_check(uncompiled, saved, name):
    ds.check_part(saved(name))


def test_a_users_q_learner_equals_ours_and_follows_edits(saved):
    kind = saved("hysteretic")
    own = run("own", learner={"kind": kind, "down": 0.5})
    assert own.values.value.tolist() == pytest.approx(run().values.value.tolist())
    assert ds.load("own").replay(run=1).runs.reward[0] == own.runs.reward[1] > 0
    saved("hysteretic", "else self.down) * error", "else self.down) * error * 0")
    assert not run(learner={"kind": kind}).values.value.any()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("matching", "return chosen", "return 4", "chose an action that does not exist"),
        ("matching", "return chosen", "return -1", "chose an action that does not exist"),
        ("window", 'return slot["reward"], slot["next_state"]', "return 0.0, 99", "next state that does not"),
        ("window", "return min(self.seen[state, action], self.length)", "return 1", "`visits` above 0"),
        ("backwards", "return self.pairs[slot, 0]", "return 4", "picked a state or action"),
        ("backwards", "return 1 ", "return agent.visits(4, 0) ", "asked the agent about a state"),
        ("backwards", "queues = True", "", "need `queues = True`"),
    ],
)
def test_what_a_part_returns_is_checked(uncompiled, saved, name, old, new, message):
    with pytest.raises(ds.RunError, match=f"the {ROLES[name]} .*{name}.py:{name.title()} .*{message}"):
        run(**{ROLES[name]: {"kind": saved(name, old, new)}})


def test_compiled_parts_are_checked_too(saved):
    kind = saved("matching", "return chosen", "return int(preferences[self.power]) + 4")
    with pytest.raises(ds.RunError, match="Matching raised IndexError"):
        run(policy={"kind": kind, "power": 4})
    with pytest.raises(ds.RunError, match="Matching chose an action that does not exist"):
        run(policy={"kind": kind, "power": 3})


def test_what_cannot_be_compiled_gets_a_short_message(saved):
    with pytest.raises(ds.ScenarioError) as raised:
        run(policy={"kind": saved("matching", "** self.power", "** self.powre")})
    assert re.fullmatch(
        r"cannot compile Choice: Unknown attribute 'powre'.*\n.*line 12: weight = .*", str(raised.value)
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("hysteretic", "reward if terminal else ", "", "beyond the end of an episode"),
        ("hysteretic", "return error", "return -error", "must return from `learn`"),
        ("hysteretic", '"q": self.q', '"q": self.q + 1', "numbers that `preference` gives"),
        ("hysteretic", "def tables", "def tabels", "lacks the method `tables`"),
        ("matching", "stream.uniform()", "__import__('random').random()", "does not repeat itself"),
        ("matching", "Choice(self.power)", "Choice([8])", "holds a list in `power`"),
        ("window", '"probability": chance', '"probability": chance / 2', "do not sum to 1"),
        ("window", "(ds.ModelSettings)", "", "must be a subclass"),
    ],
)
def test_check_part_finds_mistakes(uncompiled, saved, name, old, new, message):
    with pytest.raises(ds.ScenarioError, match=message):
        ds.check_part(saved(name, old, new))


@pytest.mark.parametrize(
    ("keys", "method"),
    [
        ({"model.capacity": 2}, "drop"),
        ({"backup": "expected"}, "branch"),
        ({"search.kind": "focused"}, "branch"),
    ],
)
def test_a_missing_method_is_named(uncompiled, saved, keys, method):
    with pytest.raises(ds.ScenarioError, match=f"lacks the method `{method}`"):
        run(**{"model.kind": saved("window")}, **keys)


IN_WORKERS = """
from joblib.externals.loky import get_reusable_executor
from dyna_sim.engine.tasks import Assignment, Workshop

agent = {"learner": Hysteretic(down=0.3), "policy.kind": "matching.py:Matching"}
scenario = ds.Scenario(world={"map": "S..G"}, stop={"steps": 60}, runs=3, agent=agent, log=["values"])
task = [Assignment(scenario.arm(), range(3))]
tables = get_reusable_executor(1).submit(Workshop(scenario.log).perform, task).result()
np.save("values.npy", tables["values"]["value"])
"""


def test_parts_from_a_script_and_a_file_are_compiled_in_a_worker(uncompiled, saved):
    Path("script.py").write_text(EXAMPLES["hysteretic"] + IN_WORKERS)
    agent = {"learner": {"kind": saved("hysteretic"), "down": 0.3}, "policy": {"kind": saved("matching")}}
    subprocess.run([sys.executable, "script.py"], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert np.load("values.npy")[:32] == pytest.approx(run(**agent).values.value)


def test_a_subclass_of_a_built_in_part_is_refused_and_not_ignored():
    class Slow(ds.QLearning):
        step_size: float = 0.01

    with pytest.raises(ds.ScenarioError, match="Slow extends the built-in kind 'q'"):
        run(learner=Slow())
