import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pandas as pd
import pytest

import dyna_sim as ds
from dyna_sim.engine import tasks

ARMS = {"none": {"schedule.k": 0}, "some": {"schedule.k": 5}}
FIRST = "part-000000-00000000.parquet"


@pytest.fixture(autouse=True)
def a_part_for_each_run(monkeypatch):
    monkeypatch.setattr(tasks, "MOST_TASK_BYTES", 1)


@pytest.fixture
def study(scenario):
    return scenario(arms=ARMS, runs=2, log=["episodes", "steps"])


@pytest.fixture
def folder(study, tmp_path):
    return ds.run(study, out=tmp_path / "result").folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_gives_the_frames_that_memory_gives(study, folder, assert_same):
    assert_same(ds.load(folder), ds.run(study))


def test_pandas_alone_reads_a_frame(folder):
    plain, own = pd.read_parquet(folder / "steps"), ds.load(folder).steps
    pd.testing.assert_frame_equal(plain.astype({"arm": str}), own.astype({"arm": str}))


def test_raising_runs_computes_only_the_new_ones(study, folder, stamps, assert_same):
    before, more = stamps(folder), study.override(runs=5)
    ds.run(study, out=folder)
    assert stamps(folder) == before
    assert_same(ds.run(more, out=folder), ds.run(more))
    assert before.items() <= stamps(folder).items() and len(stamps(folder)) == 10
    assert_same(ds.run(study, out=folder), ds.run(study))
    assert len(ds.load(folder).runs) == 10


def test_another_result_is_replaced_only_when_asked(study, folder, assert_same):
    other, opened = study.override(seed=1, runs=1, log=["episodes"]), ds.load(folder)
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    with pytest.raises(ds.ScenarioError, match="--overwrite"):
        ds.run(other, out=folder)
    assert contents(folder) == before
    ds.run(other, out=folder, overwrite=True)
    assert_same(ds.load(folder), ds.run(other))
    assert (folder / "notes.txt").exists() and not (folder / "steps").exists()
    with pytest.raises(ds.ScenarioError, match="overwritten"):
        opened.frame("episodes")


def test_a_refused_study_overwrites_nothing(study, folder):
    before = contents(folder)
    with pytest.raises(ds.ScenarioError, match="would need"):
        ds.run(study.override(stop={"steps": 10**12}, costs={"step": "1ms"}), out=folder, overwrite=True)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
def test_a_foreign_folder_is_never_touched(study, tmp_path, name):
    (tmp_path / name).write_text('{"name": "my web app"}')
    with pytest.raises(ds.ScenarioError, match=r"holds no result|not written by dyna-sim"):
        ds.run(study, out=tmp_path, overwrite=True)
    assert contents(tmp_path) == {tmp_path / name: b'{"name": "my web app"}'}


def test_the_disk_may_fill_at_any_write(study, tmp_path, monkeypatch, stamps, assert_same):
    expected = ds.run(study)
    for room in range(8):  # the manifest, two parts of three files, and one more
        folder, writes = tmp_path / str(room), count()

        def sync(descriptor, writes=writes, room=room):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*runs are kept"):
            patch.setattr(os, "fsync", sync)
            ds.run(study, out=folder)
        before = stamps(folder)
        assert len(before) == max(room - 1, 0) // 3
        assert_same(ds.run(study, out=folder), expected)
        assert before.items() <= stamps(folder).items()
        assert len(pd.read_parquet(folder / "steps")) == len(expected.steps)


def test_two_writers_share_a_folder(study, tmp_path, assert_same):
    studies = [study.override(runs=runs) for runs in (6, 9)]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda each: ds.run(each, out=tmp_path), studies))
    assert_same(results[0], ds.run(studies[0]))
    assert_same(ds.load(tmp_path), ds.run(studies[1]))


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize("frame", ["runs", "steps"])
@pytest.mark.parametrize(
    "damage", [lambda path: path.write_bytes(path.read_bytes()[:100]), lambda path: path.write_bytes(b"")]
)
def test_a_damaged_part_is_named_and_can_be_made_again(study, folder, assert_same, frame, damage):
    damage(folder / frame / FIRST)
    with pytest.raises(ds.ScenarioError, match=f"{frame}.{FIRST}: is damaged.*delete it"):
        ds.load(folder).frame(frame)
    (folder / frame / FIRST).unlink()
    assert_same(ds.run(study, out=folder), ds.run(study))


def test_a_flipped_byte_is_noticed(folder):
    flip_a_byte(folder / "steps" / FIRST)
    with pytest.raises(ds.ScenarioError, match="is damaged"):
        ds.load(folder).frame("steps")


def test_a_missing_frame_is_named(folder):
    shutil.rmtree(folder / "steps")
    with pytest.raises(ds.ScenarioError, match="is missing"):
        ds.load(folder).frame("steps")


def test_a_partial_folder_says_so_and_can_be_judged(folder):
    (folder / "runs" / FIRST).unlink()
    with pytest.warns(UserWarning, match="partial, with 3 of 4 runs"):
        result = ds.load(folder)
    assert len(result.steps) == 600 and result.summary()["runs"].tolist() == [1, 2]
    assert result.compare("some", "none")["runs"] == 1


def test_copies_of_parts_are_not_counted_twice(folder):
    shutil.copy(folder / "runs" / FIRST, folder / "runs" / FIRST.replace(".", " (1)."))
    assert len(ds.load(folder).runs) == 4
    shutil.copy(folder / "runs" / FIRST, folder / "runs" / "part-000009-00000000.parquet")
    with pytest.raises(ds.ScenarioError, match="more than one study"):
        ds.load(folder)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: json.dumps(data)[:200], "is damaged"),
        (lambda data: "[]", "is damaged"),
        (lambda data: json.dumps(data | {"scenario": {}}), "lacks the key 'name'"),
        (lambda data: json.dumps(data | {"scenario": data["scenario"] | {"arms": []}}), "is damaged"),
        (lambda data: json.dumps(data | {"format_version": 2}), "format 2.*upgrade"),
    ],
)
def test_a_bad_manifest_is_named(study, folder, edit, message):
    path = folder / "manifest.json"
    path.write_text(edit(json.loads(path.read_text())))
    for use in (lambda: ds.load(folder), lambda: ds.run(study, out=folder, overwrite=True)):
        with pytest.raises(ds.ScenarioError, match=message):
            use()


def test_loading_runs_no_simulator_and_no_users_code(scenario, tmp_path, python):
    code = tmp_path / "mine.py"
    code.write_text("def wait(sim):\n    yield sim.timeout(1)\n")
    ds.run(scenario(processes=[f"{code}:wait"], runs=2), out=tmp_path / "out")
    code.write_text("raise SystemExit('it ran')")
    script = (
        "import sys, dyna_sim as ds; from dyna_sim.views.table import table; result = ds.load(sys.argv[1]);"
        "table(result), result.curve(), result.best(); print({'simpy', 'numba'} & set(sys.modules))"
    )
    assert python("-c", script, tmp_path / "out").communicate() == ("set()\n", "")
