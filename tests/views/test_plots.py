import subprocess
import sys
from html import unescape
from io import StringIO
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.quiver import Quiver
from matplotlib.text import Text

import dyna_sim as ds
from dyna_sim.views.overview import overview
from dyna_sim.views.plots.axes import blank

OF_ALL_ARMS = ["curves", "totals", "time_spent", "latency", "missed_ticks"]
OF_ONE_RUN = ["timeline", "policy", "backups", "model_errors"]


def draw(result, name, *arguments, **options):
    return getattr(result.plot, name)(*arguments, ax=blank()[0], **options)


def marks(ax, gid):
    return [line for line in ax.lines if line.get_gid() == gid]


def arrows(ax):
    """Each as its cell's row and column, and its action."""
    (quiver,) = [each for each in ax.collections if isinstance(each, Quiver)]
    moves = [(0, -1), (0, 1), (1, 0), (-1, 0)]
    tails = zip(quiver.X, quiver.Y, np.sign(quiver.U), np.sign(quiver.V), strict=True)
    return {(round(y), round(x), moves.index((u, v))) for x, y, u, v in tails}


def test_curves_are_the_mean_of_the_checkpoints(pair):
    line = draw(pair, "curves", "step").lines[1]
    means = pair.progress.query("arm == 'background'").groupby("step")["reward"].mean()
    assert np.interp(means.index, *line.get_data()) == pytest.approx(means.to_numpy())


def test_a_change_is_one_rule_by_step_and_a_mark_on_each_curve_by_time(pair):
    assert [line.get_xdata()[0] for line in marks(draw(pair, "curves", "step"), "change")] == [150]
    by_time = [line.get_xdata()[0] for line in marks(draw(pair, "curves", "time"), "change")]
    assert by_time == pytest.approx([150 * 0.028, 150 * 0.013])


def test_an_arm_keeps_its_colour(pair):
    serial, background = (line.get_color() for line in draw(pair, "curves").lines[:2])
    assert serial != background
    assert draw(pair, "latency", arms="background").lines[0].get_color() == background
    assert draw(pair.replay("background", 2), "curves").lines[0].get_color() == background


def test_time_is_shared_out_as_the_costs_say(pair):
    actor, planner, idle = (bars[0].get_width() for bars in draw(pair, "time_spent").containers)
    assert (actor, planner, idle) == pytest.approx((3 / 28, 15 / 28, 10 / 28))


def test_the_timeline_has_the_planner_where_the_costs_put_it(pair):
    ax = draw(pair, "timeline", "serial", steps=(1, 2))
    lane = [label.get_text() for label in ax.get_yticklabels()].index("planner")
    boxes = [path.get_extents() for each in ax.collections for path in each.get_paths()]
    assert [x for box in boxes if box.containsy(lane) for x in box.intervalx] == pytest.approx(
        [13, 28, 41, 56]
    )
    assert ax.get_xlabel() == "simulated time (ms)"


def test_latency_is_learning_planning_and_deciding(pair, run):
    for result in pair, run(schedule={"k": 5}, log=[]):
        assert np.median(draw(result, "latency").lines[0].get_xdata()) == pytest.approx(2 + 15 + 1)


def test_the_policy_is_that_of_the_simulation_at_that_step(run):
    world = {"map": "...G\n##..\nS..."}
    result = run(world=world, stop={"steps": 200})
    sim = ds.Simulation(ds.Scenario(world=world, stop={"steps": 200}), run=1)
    sim.step(120)
    ax, q = draw(result, "policy", run=1, step=120), sim.values
    greedy = (q == q.max(axis=1, keepdims=True)) & (np.ptp(q, axis=1) > 0)[:, None]
    assert greedy.any()
    assert arrows(ax) == {(state // 4, state % 4, action) for state, action in np.argwhere(greedy)}
    assert ax.images[0].get_array().filled(0).ravel() == pytest.approx(q.max(axis=1))


def test_backups_are_counted_by_state(pair):
    fell = pair.replay("serial").backups.query("10 <= step <= 100")["state"]
    image = draw(pair, "backups", "serial", steps=(10, 100)).images[0].get_array()
    assert image.filled(0).ravel().tolist() == np.bincount(fell, minlength=12).tolist()
    assert image.sum() == 91 * 5


def test_the_model_is_drawn_wrong_only_beside_the_walls_that_moved(pair):
    assert not draw(pair, "model_errors", "serial", step=149).images[0].get_array().any()
    wrong = arrows(draw(pair, "model_errors", "serial", step=151))
    assert wrong
    assert all((row, action) in [(0, 1), (2, 0)] for row, _, action in wrong)


def test_a_sweep_and_its_best_follow_the_runs(swept):
    means = swept.runs.pivot_table("reward", "schedule.k", "costs.backup")
    drawn = [line.get_ydata() for line in draw(swept, "sweep").lines]
    assert np.transpose(drawn) == pytest.approx(means.to_numpy())
    best = draw(swept, "best", "schedule.k", "costs.backup")
    assert best.lines[0].get_ydata().tolist() == means.idxmax().tolist()
    assert best.get_xlabel() == "costs.backup (s)"


def words_drawn(figure, monkeypatch):
    boxes, draw_text = {}, Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer)
        draw_text(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw_without_rendering()
    return boxes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ["one arm", "twenty arms", "sweep", "no grid", "large maze"])
def test_no_words_overlap_or_are_cut_off(case, run, swept, hanoi, monkeypatch):
    long = " with a name so long that it has to be wrapped"
    result = {
        "one arm": lambda: run(runs=1),
        "twenty arms": lambda: run(
            arms={f"k = {k}{long * (k < 2)}": {"schedule": {"k": k}} for k in range(20)}
        ),
        "sweep": lambda: swept,
        "no grid": lambda: hanoi,
        "large maze": lambda: run(world={"generate": {"rows": 100, "columns": 100}}),
    }[case]()
    names = [name for name in OF_ALL_ARMS if name != "curves" or case != "no grid"]
    figures = [overview(result), *(draw(result, name, result.arms[0]).figure for name in OF_ONE_RUN)]
    for figure in figures + [draw(result, name).figure for name in names if "arm" in case]:
        boxes = words_drawn(figure, monkeypatch)
        assert len(boxes) > 3
        assert [text for text, box in boxes.items() if figure.bbox.count_contains(box.corners()) < 4] == []
        assert [(a, b) for a, b in combinations(boxes, 2) if boxes[a].padded(-1).overlaps(boxes[b])] == []


@pytest.mark.parametrize("name", OF_ALL_ARMS + OF_ONE_RUN)
def test_awkward_names_stay_text(awkward, name):
    label, svg = awkward.arms[1], StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        draw(awkward, name, *[label] * (name in OF_ONE_RUN)).figure.savefig(svg, format="svg")
    assert f">{label}" in unescape(svg.getvalue())


def test_the_users_figure_and_settings_are_left_alone(pair):
    settings = dict(matplotlib.rcParams)
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3))
    assert pair.plot.policy("serial", ax=left) is left
    assert pair.plot.curves(ax=right) is right
    assert pair.plot.totals().figure is pyplot.gcf() is not figure
    assert figure.get_size_inches().tolist() == [9, 3]
    assert dict(matplotlib.rcParams) == settings
    pyplot.close("all")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("policy", {}, "there are several, so name one"),
        ("policy", {"arm": "serail"}, "Did you mean 'serial'"),
        ("policy", {"arm": "serial", "step": 301}, "step: got 301, but expected a step from 0 to 300"),
        ("policy", {"arm": "serial", "run": 3}, "its runs are 0 to 2"),
        ("timeline", {"arm": "serial", "steps": (9, 2)}, "comes after the last"),
        ("backups", {"arm": "serial", "steps": 5}, "expected the first and the last"),
        ("curves", {"x": "tim"}, "Did you mean 'time'"),
        ("sweep", {}, "has no sweep"),
    ],
)
def test_mistakes_are_explained(pair, name, options, message):
    with pytest.raises(ds.ScenarioError, match=message):
        draw(pair, name, **options)


def test_results_and_simulations_show_themselves_in_a_notebook(awkward):
    sim = ds.Simulation({"world": {"map": "S.G"}, "stop": {"steps": 20}, "arms": {"<b>": {}}})
    sim.step(7)
    assert "&lt;b&gt;&#x27;, run 0: step 7" in sim._repr_html_()
    for html in awkward._repr_html_(), sim._repr_html_():
        assert html.count("<img") == 1
        assert html.count("$") == html.count("<span>$</span>")


def test_a_saved_result_is_drawn_without_the_engine(pair):
    code = (
        f"import sys, dyna_sim; dyna_sim.load({str(pair.folder)!r})._repr_html_();"
        "import dyna_sim.views.report, dyna_sim.views.exports;"
        "assert not {'numba', 'simpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_observation_is_drawn_in_its_box_of_the_plane(car):
    replay, ax = car.replay(), draw(car, "policy", step=60)
    (ring,) = marks(ax, "agent")
    box = replay.values.iloc[3 * (40 * ring.get_ydata()[0] + ring.get_xdata()[0])]
    step = replay.steps.iloc[59]
    assert abs(box["obs_position"] - step["next_obs_position"]) <= 1.8 / 80
    assert abs(box["obs_velocity"] - step["next_obs_velocity"]) <= 0.14 / 80
    assert ax.get_xlabel() == "position grows downwards, velocity to the right"
    with pytest.raises(ds.ScenarioError, match="features in place of states"):
        draw(car, "backups")
