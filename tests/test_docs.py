"""The manual's examples run, its links lead somewhere, and it names every key and column."""

import os
import re
import runpy
import shlex
import tomllib
import typing
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib import pyplot

import dyna_sim as ds
from dyna_sim.cli import main
from dyna_sim.results.schema import COLUMNS
from dyna_sim.scenario.setup import Setup
from dyna_sim.settings import Kinds, Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
LEAST = {"world": {"map": "S..G"}, "costs": {"backup": "1ms"}, "stop": {"steps": 10}}


def run_example(language, text, names):
    """A block that begins with a file's name as a comment is that file."""
    if file := re.match(r"# (\S+\.(?:py|toml|txt|csv))\n", text):
        Path(file[1]).write_text(text if language in ("python", "toml") else text[file.end() :])
    elif language == "python":
        exec(text, names)
    elif language == "toml":
        ds.Scenario(**LEAST | tomllib.loads(text))
    elif language == "sh":
        for line in text.replace("\\\n", " ").splitlines():
            run_command(shlex.split(line, comments=True))


def run_command(words):
    if words[:1] == ["dyna-sim"]:
        outcome = CliRunner().invoke(main, words[1:], catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink(ROOT / "scenarios", "scenarios")
    names = {"__name__": "example"}
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        run_example(language, text, names)
    pyplot.close("all")


@pytest.mark.parametrize("name", ["blocking", "shortcut", "navigation"])
def test_the_founding_scripts_answer(name, capsys):
    runpy.run_path(ROOT / "scenarios" / f"{name}.py")
    assert re.search(r"(Dyna-Q\+|50) +\d", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def tables_within(annotation):
    if isinstance(annotation, Kinds):
        yield from annotation.classes.values()
    elif isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from tables_within(argument)


def test_every_key_kind_and_column_is_documented():
    tables, words = [Setup], {name for frame in COLUMNS.values() for name in frame} | set(COLUMNS)
    for table in tables:
        for key, field in table.model_fields.items():
            words.add(field.default if key == "kind" and isinstance(field.default, str) else key)
            for annotation in (field.annotation, *field.metadata):
                tables += [found for found in tables_within(annotation) if found not in tables]
    in_code = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`+([^`]+)`+", MANUAL))))
    assert len(words) > 100
    assert words - in_code == set()
