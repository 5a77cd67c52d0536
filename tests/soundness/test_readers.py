"""A damaged file is read, or refused with a `ScenarioError`; nothing else may happen."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dyna_sim as ds
from tests.soundness.scenarios import SEEDED, TRANSITIONS

MOVING_AI = "type octile\nheight 2\nwidth 3\nmap\n..@\n...\n"
STOP = {"stop": {"steps": 5}}


def as_map(path):
    return ds.Scenario(world={"file": path}, **STOP)


def as_durations(path, **keys):
    cost = {"kind": "empirical", "samples": path, "unit": "ms", **keys}
    return ds.Scenario(world={"map": "SG"}, costs={"learn": cost}, **STOP)


READERS = {
    "scenario": (
        '[world]\nmap = """\nS.\n.G\n"""\n[[world.changes]]\nat_time = "2s"\nslip = 0.1\n[stop]\nsteps = 5\n'
        '[sweep]\n"schedule.k" = [0, 1]\n',
        ds.Scenario.load,
    ),
    "map": ("S.#\n..G\n", as_map),
    "numbers": ("2,0,1\n0,0,3\n", as_map),
    "moving ai": (MOVING_AI, lambda path: ds.Maze(file=path, start=[0, 0], goal=[1, 2])),
    "problems": (
        "version 1\n0\tm.map\t3\t2\t0\t0\t2\t1\t2.4\n",
        lambda path: ds.Maze(map=MOVING_AI, problems=path, problem=1),
    ),
    "transitions": (TRANSITIONS, lambda path: ds.Table(file=path)),
    "durations": ("took\n1.5\n2\n", as_durations),
    "a column of durations": ("run,took\n0,1.5\n1,2\n", lambda path: as_durations(path, column="took")),
}
PIECES = [b"", b"\0", b"\xff", b"\xef\xbb\xbf", b"99999999999999999999", b"nan", b"1/0", b"1e999"]
edits = st.tuples(
    st.integers(0, 200),
    st.integers(0, 12),
    st.sampled_from([*PIECES, *(bytes([letter]) for letter in b"\n\r\t ,;\"'#.-09SG%[{=")]),
)


@pytest.mark.parametrize("name", READERS)
def test_damage_is_read_or_refused(name, tmp_path):
    sample, read = READERS[name]
    path, refused = tmp_path / "file.txt", []

    @settings(SEEDED, max_examples=150)
    @given(st.lists(edits, max_size=3))
    def check(damage):
        content = sample.encode()
        for at, length, piece in damage:
            at %= len(content) + 1
            content = content[:at] + piece + content[at + length :]
        path.write_bytes(content)
        try:
            read(path)
        except ds.ScenarioError:
            refused.append(content)

    check()
    assert refused
    assert sample.encode() not in refused
