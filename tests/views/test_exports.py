import csv
import json
import runpy
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib import pyplot
from matplotlib.colors import to_rgb
from PIL import Image

import dyna_sim as ds
from dyna_sim.cli import main
from dyna_sim.views.exports import save_csv, save_gif, save_trace
from dyna_sim.views.style import WALL

ANALYSIS = Path(__file__).parents[2] / "analysis"
# What the Trace Event Format asks of each phase, beyond `ph`, `name` and `pid`.
FIELDS = {
    "M": {"args"},
    "X": {"cat", "ts", "dur", "tid"},
    "i": {"ts", "tid", "s"},
    "b": {"cat", "ts", "id2"},
    "e": {"cat", "ts", "id2"},
    "C": {"ts", "args"},
}


def export(result, *words):
    return CliRunner().invoke(main, ["export", str(result.folder), *map(str, words)])


def test_csv_reads_back_as_the_frames(pair):
    assert export(pair).exit_code == 0
    for name in pair.manifest.frames:
        frame = pair.frame(name)
        read = pd.read_csv(pair.folder / "csv" / f"{name}.csv")
        pd.testing.assert_frame_equal(read.astype(frame.dtypes), frame, rtol=1e-14, atol=0)


def test_csv_keeps_a_formula_as_text_and_a_negative_number_as_a_number(run, tmp_path):
    names = ["=1+1", "+a", "-b", "@c", " =d", "'e", 'é, "f"\ng']
    world = {"map": "S" + "." * 20 + "G", "rewards": {"step": -1}}
    sweep = {"agent.policy.epsilon": [0.1]}
    result = run(world=world, arms={name: {} for name in names}, stop={"steps": 5}, runs=1, sweep=sweep)
    (path,) = save_csv(result, tmp_path, ["runs"])
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["variant"] for row in rows] == [f"'{name}" for name in names[:-1]] + names[-1:]
    assert [row["arm"].removeprefix("'") for row in rows] == result.arms
    assert {row["arm"][0] for row in rows} == {"'", "é"}
    assert {row["reward"] for row in rows} == {"-5"}


def test_csv_of_one_run_may_have_frames_that_were_not_logged(pair, tmp_path):
    export(pair, "--arm", "serial", "--run", 2, "--steps", 3, 4, "--frame", "backups", "--out", tmp_path)
    backups = pd.read_csv(tmp_path / "backups.csv")
    assert (set(backups["run"]), backups["step"].tolist()) == ({2}, [3] * 5 + [4] * 5)


def test_the_trace_follows_its_format_and_adds_up_to_the_run(run, tmp_path):
    schedule = {"pace": "realtime", "kind": "background", "preempt": "never", "burst": 6}
    arms = {"never": {"schedule": schedule}, "cores": {"schedule": {"kind": "dedicated", "cores": 2}}}
    result = run(arms=arms, load=[{"name": "camera", "every": "33ms", "cost": "4ms"}], runs=1)
    save_trace(result, tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text(), parse_constant=pytest.fail)["traceEvents"]
    assert {event["ph"] for event in events} == set(FIELDS)
    for event in events:
        assert FIELDS[event["ph"]] | {"name", "pid"} <= set(event)
        assert type(event["pid"]) is type(event.get("tid", 0)) is int
        assert event.get("s", "t") in "gpt"
        assert min(event.get("ts", 0), event.get("dur", 0)) >= 0
    frame = pd.json_normalize(events)
    assert frame.query("name == 'process_name'")["args.name"].tolist() == ["never, run 0", "cores, run 0"]
    assert set(frame.groupby(["pid", "id2.local"])["ph"].sum()) == {"be"}
    slices = frame.query("ph == 'X'")
    for _, track in slices.groupby(["pid", "tid"]):
        assert all(a.ts + a.dur <= b.ts + 1e-6 for a, b in pairwise(track.itertuples()))
    seconds = slices.pivot_table("dur", "pid", "cat", "sum") / 1e6
    for process, column in {"actor": "actor_time", "planner": "planner_time", "camera": "other_time"}.items():
        assert seconds[process].tolist() == pytest.approx(result.runs[column].tolist())
    assert slices.groupby("pid")["args.backups"].sum().tolist() == result.runs["backups"].tolist()


def test_a_trace_that_would_be_too_long_is_refused_unless_steps_are_chosen(run, tmp_path):
    result, path = run(stop={"steps": 300_001}, log=[], runs=1), tmp_path / "trace.json"
    with pytest.raises(ds.ScenarioError, match="--steps FIRST LAST"):
        save_trace(result, path)
    assert list(tmp_path.iterdir()) == []


def test_the_gif_shows_the_wall_move(pair, tmp_path):
    export(pair, "--format", "gif", "--pictures", 6, "--out", tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 6
        walls = []
        for picture in 0, 5:
            gif.seek(picture)
            corners = [
                gif.convert("RGB").getpixel((14 + 72 * column + 62, 47 + 72 + 62)) for column in range(4)
            ]
            walls.append([np.allclose(each, np.multiply(to_rgb(WALL), 255), atol=12) for each in corners])
    assert walls == [[True, True, False, False], [False, True, True, True]]


def test_a_gif_of_some_steps_of_a_world_that_is_no_grid(hanoi, tmp_path):
    save_gif(hanoi, tmp_path / "a.gif", steps=(100, 110), pictures=4)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--frame", "backups"], "was not logged"),
        (["--pictures", 5], "--pictures goes with --format gif"),
        (["--format", "gif", "--pictures", 1], "expected 2 to 1,000"),
        (["--format", "trace", "--steps", 5, 999], "expected a step from 0 to 300"),
        (["--format", "trace", "--out", "."], "is a folder"),
        (["--arm", "serial"], "--out for its folder"),
    ],
)
def test_mistakes_are_explained(pair, words, message):
    outcome = export(pair, *words)
    assert (outcome.exit_code, message in outcome.output) == (2, True)


def test_exports_go_when_their_result_is_replaced(tmp_path):
    scenario = ds.Scenario(world={"map": "S.G"}, stop={"steps": 5}, runs=1)
    export(ds.run(scenario, out=tmp_path))
    assert (tmp_path / "csv" / "runs.csv").exists()
    ds.run(scenario.override(seed=1), out=tmp_path, overwrite=True)
    assert list((tmp_path / "csv").iterdir()) == []


@pytest.fixture
def analyse(monkeypatch):
    def analyse(script, result):
        monkeypatch.setattr(sys, "argv", [script, str(result.folder)])
        names = runpy.run_path(ANALYSIS / f"{script}.py")
        pyplot.close("all")
        assert (result.folder / f"{script}.png").exists()
        return names

    return analyse


def test_the_event_log_says_where_the_time_went(pair, analyse):
    shares = analyse("where_time_went", pair)["shares"].loc["serial"] * 28
    assert shares.to_dict() == pytest.approx(
        {"actor: decide": 1, "actor: learn": 2, "planner: plan": 15, "idle": 10}
    )


@pytest.mark.parametrize("script", ["where_time_went", "learning_speed", "useful_backups"])
def test_analysis_scripts_answer_for_other_results(script, swept, awkward, analyse, capsys):
    for result in swept, awkward:
        analyse(script, result)
        assert result.arms[-1] in capsys.readouterr().out
