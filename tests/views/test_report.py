"""The report in headless Chromium, which must be on the PATH."""

import re
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from playwright.sync_api import expect, sync_playwright

from dyna_sim.cli import main
from dyna_sim.views.recording import Allowance, record
from dyna_sim.views.report import save_report
from dyna_sim.views.style import VALUE_RAMP, WALL, arm_styles

PIXEL = """(canvas, [x, y]) => [...canvas.getContext("2d")
    .getImageData(x * canvas.width, y * canvas.height, 1, 1).data].slice(0, 3)"""


@pytest.fixture(scope="module")
def browser():
    assert shutil.which("chromium"), "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser, tmp_path):
    """Every page that a test opens must log no error and ask for nothing but itself."""
    page, path, complaints, requests = browser.new_page(), tmp_path / "report.html", [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))

    def open_report(result, **options):
        save_report(result, path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("article")
        return page

    yield open_report
    page.close()
    assert complaints == []
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {path.as_uri()}


def scrub(page, time):
    page.locator("#time").evaluate(
        "(bar, time) => { bar.value = time; bar.dispatchEvent(new Event('input')) }", time
    )


def clock(page):
    return float(page.locator("#clock").inner_text().split()[0].replace(",", ""))


def reading(panel, name):
    return float(panel.locator(f".{name}").inner_text().replace(",", ""))


def pixel(panel, state, across, down):
    """At a place within a cell of the 3 × 4 maze."""
    return panel.locator(".board").evaluate(PIXEL, [(state % 4 + across) / 4, (state // 4 + down) / 3])


def bytes_of(colour):
    return pytest.approx(np.multiply(to_rgb(colour), 255), abs=3)


def test_what_is_shown_equals_the_frames(pair, open_report):
    page = open_report(pair, run=1)
    scale, shade = record(pair, run=1).scale, LinearSegmentedColormap.from_list("", VALUE_RAMP)
    for number, arm in enumerate(pair.arms):
        replay, panel = pair.replay(arm, 1, snapshot_every=1), page.locator("article").nth(number)
        steps = replay.steps.set_index("step")
        for step in 250, 60, 151:  # back and forth
            scrub(page, steps.at[step + 1, "time"] - 0.001)  # the next action is under way
            cell = steps.at[step + 1, "state"]
            assert reading(panel, "step") == step
            assert reading(panel, "reward") == steps.loc[:step, "reward"].sum()
            assert f"agent at row {cell // 4}, column {cell % 4}:" in panel.locator(".cell").inner_text()
            assert pixel(panel, int(cell), 0.75, 0.75) == bytes_of(arm_styles(pair)[arm]["color"])

            values = replay.values[replay.values["step"] == step].groupby("state")["value"].max()
            letters = replay.phases["map"].iloc[int(step >= 150)].replace("\n", "")
            box = panel.locator(".board").bounding_box()
            assert values.max() > 0
            for state, letter in enumerate(letters):
                place = (state % 4 + 0.5) / 4 * box["width"], (state // 4 + 0.5) / 3 * box["height"]
                page.mouse.move(box["x"] + place[0], box["y"] + place[1])
                shown = float(panel.locator(".cell").inner_text().rpartition("value ")[2])
                assert shown == pytest.approx(values[state], rel=5e-3 if shown < 1e-3 else 6e-4)
                colour = WALL if letter == "#" else shade(scale.shares(values[state]))
                assert letter == "G" or pixel(panel, state, 0.92, 0.92) == bytes_of(colour)
            page.mouse.move(0, 0)


def test_it_plays_and_obeys_the_keys(pair, open_report):
    page = open_report(pair)
    serial, background = page.locator("article").all()
    page.click("#play")
    expect(background.locator(".step")).to_have_text(re.compile(r"\d\d"))
    page.keyboard.press("Space")
    paused = clock(page)
    page.wait_for_timeout(150)
    assert clock(page) == paused > 0

    page.keyboard.press("Home")
    page.click("#change")
    assert (clock(page), reading(background, "step")) == (pytest.approx(150 * 0.013 - 0.002), 150)
    page.keyboard.press("c")
    assert (clock(page), reading(serial, "step")) == (pytest.approx(150 * 0.028 - 0.017), 150)
    expect(serial.locator(".holder")).to_have_text("processor: actor (learn)")
    expect(background.locator(".holder")).to_have_text("the run is over")
    page.keyboard.press(".")
    expect(serial.locator(".holder")).to_have_text("processor: planner (plan)")
    page.keyboard.press("ArrowRight")
    assert reading(serial, "step") == 151
    page.keyboard.press("ArrowLeft")
    assert reading(serial, "step") == 150
    speed = float(page.input_value("#speed"))
    page.keyboard.press("+")
    assert float(page.input_value("#speed")) > speed

    page.locator("#time").click()  # in its middle
    assert clock(page) == pytest.approx(300 * 0.028 / 2, rel=0.01)
    page.keyboard.press("End")
    assert (reading(serial, "step"), reading(serial, "backups")) == (300, 1500)


def test_a_backup_appears_when_it_completes(pair, open_report):
    page, first = open_report(pair), pair.replay("serial").backups.iloc[0]
    across, down = [(0.5, 0.16), (0.5, 0.84), (0.84, 0.5), (0.16, 0.5)][first["action"]]
    for delay, is_there in (-1e-4, False), (1e-6, True):
        scrub(page, first["time"] + delay)
        colour = pixel(page.locator("article").first, int(first["state"]), across, down)
        assert (colour == bytes_of("#eeaa33")) == is_there


def test_awkward_names_stay_text(awkward, open_report):
    page = open_report(awkward)
    assert page.locator("article h3").all_text_contents() == awkward.arms
    assert page.locator("tbody th").all_text_contents()[:2] == [f"● {arm}" for arm in awkward.arms]
    assert page.locator("h1").text_content() == "</title><b>$1 or $2?</b>"
    assert page.title() == "<i>$a$</i> · dyna-sim"
    assert page.locator("img").count() == page.locator("figure img").count()


@pytest.mark.parametrize("case", ["sweep", "no grid", "plane", "no time", "no step", "too large to draw"])
def test_other_results_play_to_their_end_and_fit_a_phone(case, run, swept, hanoi, car, open_report):
    result = {
        "sweep": lambda: swept,
        "no grid": lambda: hanoi,
        "plane": lambda: car,
        "no time": lambda: run(costs={"step": 0}),
        "no step": lambda: run(stop={"time": "5ms"}),
        "too large to draw": lambda: run(world={"map": "\n".join(["S" + "." * 798 + "G"] * 700)}, runs=1),
    }[case]()
    page = open_report(result)
    page.set_viewport_size({"width": 360, "height": 700})
    page.keyboard.press("End")
    panel, first = page.locator("article").first, result.runs.iloc[0]
    assert (reading(panel, "step"), reading(panel, "reward")) == (first["steps"], first["reward"])
    assert panel.locator(".board").is_visible() == (case != "too large to draw")
    cut_off = "(all) => all.filter((each) => each.getBoundingClientRect().right > innerWidth).length"
    assert page.locator("body *").evaluate_all(cut_off) == 0


def test_a_long_run_is_sampled_truly_and_its_size_is_bounded(run, open_report, tmp_path):
    world = {"map": "...G\n##..\nS...", "changes": [{"after_step": 60_123, "map": "...G\n.###\nS..."}]}
    result = run(world=world, stop={"steps": 150_000}, log=["steps"], runs=1, schedule={"k": 20})
    ((recording,), *_), most = record(result), Allowance().shared_by(1)
    assert len(recording.steps) <= most.steps
    assert len(recording.backups) <= most.backups
    assert {*range(1000), *range(60_000, 61_000), *range(149_000, 150_001)} <= set(recording.steps["step"])
    kept, whole = recording.steps[1:].set_index("step"), result.steps.set_index("step")
    assert kept["reward"].tolist() == whole["reward"].cumsum()[kept.index].tolist()

    page = open_report(result)
    assert (tmp_path / "report.html").stat().st_size < 5e6
    scrub(page, whole.at[100_200, "time"])
    assert reading(page.locator("article"), "step") == 100_000
    expect(page.locator(".holder")).to_have_text("processor: not recorded here")


def test_the_command_writes_the_report_or_explains(pair, tmp_path):
    assert CliRunner().invoke(main, ["report", str(pair.folder), "--arm", "serial"]).exit_code == 0
    before = (pair.folder / "report.html").read_bytes()
    for words, message in ([tmp_path], "is not a saved result"), ([pair.folder, "--run", 9], "has no run 9"):
        outcome = CliRunner().invoke(main, ["report", *map(str, words)])
        assert (outcome.exit_code, message in outcome.output) == (2, True)
    assert (pair.folder / "report.html").read_bytes() == before
