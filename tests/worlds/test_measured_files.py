import pytest

from dyna_sim.timing.measured import read_samples


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("# a remark\nTimings of 2026\nduration\n1.25\n\n2\n", None),
        ("duration,machine\n1.25,left\n2,right\n", None),
        ("trial;Backup\n1;1,25\n2;2\n", "backup"),
        ("trial\tbackup\n1\t1.25\n2\t2\n", "backup"),
    ],
)
def test_durations_saved_many_ways(saved, tmp_path, text, column):
    assert read_samples(tmp_path / saved(text), "ms", column) == ["1.25ms", "2ms"]


@pytest.mark.parametrize("cell", ["n/a", "#DIV/0!", "#N/A", "about 1.25", "1,25"])
def test_a_bad_first_value_is_not_taken_for_a_heading(saved, tmp_path, cell):
    with pytest.raises(ValueError, match="line 2"):
        read_samples(tmp_path / saved(f"duration\n{cell}\n2\n"), "ms", None)
