import shlex

import pytest
from click.testing import CliRunner

import dyna_sim as ds
from dyna_sim.cli import main
from dyna_sim.views.table import MOST_ROWS, table, table_frame


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture
def folder(scenario, tmp_path):
    sweep = {"schedule.k": [0, 20], "costs.backup": ["1ms", "1s"], "agent.policy.epsilon": [0.1, 0.2]}
    return ds.run(scenario(sweep=sweep, stop={"time": 100}, runs=20), out=tmp_path / "a study").folder


def test_one_run_has_shares_but_no_interval(scenario):
    costs = {"step": "10ms", "decide": "1ms", "learn": "2ms", "backup": "3ms"}
    result = ds.run(scenario(costs=costs, schedule={"k": 5}, stop={"steps": 100}, runs=1))
    cells = table_frame(result).drop(columns="reward").iloc[0].to_dict()
    expected = {"time (s)": "2.800", "backups": "500", "actor": "11%", "planner": "54%", "idle": "36%"}
    assert cells == {"arm": "default"} | expected
    assert "Held equal: steps (100).\nPriced at zero: nothing." in table(result)


def test_the_table_warns_of_unequal_times_and_free_work(scenario):
    text = table(ds.run(scenario(sweep={"costs.backup": [0, 1]})))
    assert "Held equal: steps (200). The arms ran for different times" in text
    assert "Priced at zero: decide, learn, backup (in some arms)." in text


def test_many_arms_are_cut_short(scenario):
    result = ds.run(scenario(sweep={"seed": range(100)}, stop={"steps": 5}, runs=2, log=[]))
    lines = table(result).split("\n\n")[0].splitlines()
    assert len(lines) == MOST_ROWS + 2 and "60 more arms" in lines[21] and lines[-1].startswith("seed=99")
    assert len(table_frame(result)) == 100


def test_the_command_that_the_table_offers_works(folder):
    offered = shlex.split(table(ds.load(folder)).splitlines()[-1].partition(": dyna-sim")[2])
    lines = command(*offered).output.splitlines()
    assert lines[0].split()[:4] == ["costs.backup", "(s)", "best", "schedule.k"]
    assert [line.split()[:2] for line in lines[1:3]] == [["0.001", "20"], ["1", "0"]]


def test_summary_and_compare_print_what_python_gives(folder):
    result = ds.load(folder)
    a, b = result.arms[0], result.arms[-1]
    assert f"{result.summary()['iqm'][0]:.2f}" in command("summary", folder).output.splitlines()[1]
    text = command("compare", folder, a, b, "--metric", "steps").output
    assert "95.00" in text and "is higher than" in text and "Held equal: time." in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["best", "k"], "swept too"),
        (["compare", "x", "y"], "no 'x'"),
        (["summary", "--metric", "x"], "no 'x'"),
    ],
)
def test_a_mistake_is_a_short_message(folder, words, message):
    outcome = command(words[0], folder, *words[1:])
    assert outcome.exit_code == 2 and message in outcome.stderr


def test_the_same_command_twice_prints_the_same_and_computes_nothing(scenario, tmp_path, monkeypatch, stamps):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text(scenario().to_toml())
    first = command("run", "mine.toml")
    (folder,) = (tmp_path / "results").iterdir()
    before, second = stamps(folder), command("run", "mine.toml")
    assert (second.exit_code, second.stdout, stamps(folder)) == (0, first.stdout, before)


def test_a_bonus_on_tried_actions_alone_gets_a_note():
    keys = {"world": {"map": "S..G"}, "stop": {"steps": 20}, "runs": 2}
    trapped, free = (
        ds.run(keys | {"agent": agent}) for agent in ({"bonus.weight": 0.001}, {"preset": "dyna-q+"})
    )
    assert "agent.bonus.where" in table(trapped)
    assert "agent.bonus.where" not in table(free)


@pytest.mark.parametrize("search, is_trap", [("pairs", True), ("uniform", False)])
def test_a_bonus_that_only_tried_pairs_get_is_noted(scenario, search, is_trap):
    result = ds.run(scenario(agent={"preset": "dyna-q+", "search.kind": search}))
    assert ("raises only tried actions" in " ".join(table(result).split())) == is_trap
