import re

import pytest

import dyna_sim as ds

BASE = {"world": {"map": "S..G"}, "stop": {"steps": 10}}

MISTAKES = [
    ({"world": {"map": "...G"}}, "world.map", "no start"),
    ({"world": {"map": "S..\n.G"}}, "world.map", "ragged"),
    ({"world": {"map": "S.G", "changes": [{"after_step": 1, "map": "S..G"}]}}, "world.changes[1]", "1 × 4"),
    ({"world": {"map": "S.G", "changes": [{"map": "S#G"}]}}, "world.changes[1]", "after_step and at_time"),
    (
        {"world": {"map": "S.G", "changes": {"after_step": 1, "map": "S#G"}}},
        "world.changes",
        "double brackets",
    ),
    ({"world": {"file": "absent.txt"}}, "world.file", "absent.txt"),
    ({"world": "S..G"}, "world", "table"),
    ({"shedule": {}}, "shedule", "Did you mean 'schedule'"),
    ({"agent": {"learner": {"stepsize": 1}}}, "agent.learner.stepsize", "Did you mean 'step_size'"),
    ({"agent": {"epsilon": 0}}, "agent.epsilon", "Did you mean 'policy.epsilon'"),
    ({"discount": 0.9}, "discount", "Did you mean 'agent.learner.discount'"),
    ({"sweep": {"k": [0, 1]}}, "arm 'k=0': k", "Did you mean 'schedule.k'"),
    ({"agent": {"preset": "dynaq"}}, "agent.preset", "Did you mean 'dyna-q'"),
    ({"agent": "dyna-q"}, "agent", "preset"),
    ({"agent": {"policy": "greedy"}}, "agent.policy", "kind"),
    ({"agent": {"policy": {"temperature": 2}}}, "agent.policy.temperature", "no effect under kind 'greedy'"),
    ({"agent": {"policy": {"epsilon": 1.5}}}, "agent.policy.epsilon", "less than or equal to 1"),
    ({"agent": {"learner": {"initial": float("nan")}}}, "agent.learner.initial", "finite"),
    ({"costs": {"learn": -1}}, "costs.learn", "negative"),
    ({"costs": {"learn": float("nan")}}, "costs.learn", "not a duration"),
    ({"costs": {"learn": {"mean": "1ms"}}}, "costs.learn.kind", "lognormal"),
    ({"costs": {"learn": {"kind": "uniform", "low": 2, "high": 1}}}, "costs.learn.high", "below low"),
    ({"schedule": {"k": 2.5}}, "schedule.k", "whole number"),
    ({"schedule": {"k": True}}, "schedule.k", "number"),
    ({"schedule": {"k": 1, "budget": 1}}, "schedule.budget", "not both"),
    ({"schedule": {"kind": "background", "k": 1}}, "schedule.k", "belongs to 'serial'"),
    ({"schedule": {"late": "repeat"}}, "schedule.late", "realtime"),
    ({"schedule": {"kind": "backround"}}, "schedule.kind", "Did you mean 'background'"),
    ({"schedule": {"kind": "background"}}, "costs.backup", "never end"),
    ({"stop": {}}, "stop", "never end"),
    ({"stop": {"time": 1}, "costs": {"step": 0}}, "stop.time", "takes no time"),
    ({"stop": {"steps": 10**12}}, "stop", "2^63"),
    ({"runs": 0}, "runs", "greater than or equal to 1"),
    ({"seed": -1}, "seed", "greater than or equal to 0"),
    ({"log": ["step"]}, "log", "Did you mean 'steps'"),
    ({"arms": {"a": {}, "b": {"costs": {"bakup": 1}}}}, "arm 'b': costs.bakup", "Did you mean 'backup'"),
    ({"arms": {"a": {"runs": 5}}}, "arm 'a': runs", "cannot set"),
    ({"arms": ["a"]}, "arms", "table"),
    ({"sweep": {"schedule.k": 5}}, "sweep.schedule.k", "list"),
    ({"processes": ["absent.py:door"]}, "processes[1].call", "absent.py"),
]


@pytest.mark.parametrize(("keys", "place", "cause"), MISTAKES)
def test_a_mistake_gets_one_line_with_its_place_and_cause(keys, place, cause):
    with pytest.raises(ds.ScenarioError, match=f"^{re.escape(place)}.*{re.escape(cause)}") as caught:
        ds.Scenario(**BASE | keys)
    assert "\n" not in str(caught.value)


def test_broken_toml_names_the_file_and_the_line(tmp_path):
    path = tmp_path / "broken.toml"
    path.write_text('[world]\nmap = "S.G"\n[costs]\nstep = 10ms\n')
    with pytest.raises(ds.ScenarioError, match=r"broken\.toml.*line 4"):
        ds.Scenario.load(path)


def test_a_misspelt_bundled_name_suggests_the_right_one():
    with pytest.raises(ds.ScenarioError, match="Did you mean 'blocking'"):
        ds.run("blokcing")


def test_a_file_saved_by_notepad_is_the_same_scenario(tmp_path):
    text = '[world]\nmap = """\nS..\n..G\n"""\n[stop]\nsteps = 5\n'
    (tmp_path / "plain.toml").write_bytes(text.encode())
    (tmp_path / "notepad.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    plain, notepad = (ds.run(tmp_path / f"{name}.toml") for name in ("plain", "notepad"))
    assert notepad.steps.equals(plain.steps)
    assert len(notepad.steps) == 30 * 5


def test_a_frame_that_was_not_logged_names_log_and_replay():
    with pytest.raises(ds.ScenarioError, match=r"log.*replay"):
        ds.run(ds.Scenario(**BASE, runs=1)).backups  # noqa: B018


def test_a_typed_object_reports_its_mistake_in_the_same_way():
    with pytest.raises(ds.ScenarioError, match=r"^Costs: learn: .*negative"):
        ds.Costs(learn=-1)
