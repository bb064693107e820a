"""The manual agrees with the code, as far as a program can tell."""

import ast
import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from marble_line import Recipe
from marble_line.bags import metadata
from marble_line.bringup.settings import Settings
from marble_line.cli.main import app
from marble_line.common import schema
from marble_line.console import model_store
from marble_line.grading import model_file, recipe
from marble_line.line.jobs import PRODUCT_VERSION, Product
from marble_line.plant import backup, mqtt
from marble_line.records import database, lamp_reference
from marble_line.sim.planning.scenario import Scenario
from marble_line.vision.camera import calibration
from marble_line.vision.inspection import keypoints

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]

on_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield from token.children or [token]


def blocks(page, language):
    return [each.content for each in tokens(page) if (each.type, each.info) == ("fence", language)]


def in_blocks(page):
    return [line for text in blocks(page, "sh") for line in text.replace("\\\n", "").splitlines()]


def in_prose(page):
    return [each.content for each in tokens(page) if each.type == "code_inline"]


def arguments_to(program, lines):
    found = (re.search(rf"(?:^|\s){program} ([^#]*)", line) for line in lines)
    return [shlex.split(match[1]) for match in found if match]


def command_and_rest(words):
    command = typer.main.get_command(app)
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


@on_each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors, link


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    names = [page.relative_to(ROOT).as_posix() for page in PAGES if page.name != "README.md"]
    assert [name for name in names if f"]({name})" not in readme] == []


@on_each_page
def test_commands_parse(page):
    for words in arguments_to("marble-line", in_blocks(page)):
        command, rest = command_and_rest(words)
        command.make_context(" ".join(words), rest)
    for words in arguments_to("marble-line", in_prose(page)):  # these may leave things out
        command, rest = command_and_rest(words)
        known = {"--help", *(name for each in command.params for name in each.opts)}
        assert {word for word in rest if word.startswith("-")} <= known, words


@on_each_page
def test_launch_arguments_make_targets_and_paths_exist(page):
    lines = in_blocks(page) + in_prose(page)
    for file, *given in arguments_to("ros2 launch marble_line_ros", lines):
        source = ast.parse((ROOT / "launch" / file).read_text(encoding="utf-8"))
        (declared,) = (
            {key.value for key in each.value.keys if key} | {"params_file", "use_sim_time"}
            for each in source.body
            if ast.unparse(each).startswith("ARGUMENTS =")
        )
        assert {each.partition(":=")[0] for each in given} <= declared
    for target, *_ in arguments_to("make", lines):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    for path in re.findall(
        r"(?<![\w/.])(?:config|docs|src/marble_line|test|tools)/[\w/.-]*", " ".join(lines)
    ):
        assert (ROOT / path).exists()


@on_each_page
def test_yaml_examples_load(page, tmp_path):
    for text in blocks(page, "yaml"):
        (tmp_path / "example.yaml").write_text(text, encoding="utf-8")
        if text.startswith("# products/"):
            assert schema.load(Product, tmp_path / "example.yaml").model
            continue
        kind = (
            Recipe
            if "families:" in text
            else Scenario
            if re.search("faults:|jobs:", text)
            else Settings
        )
        assert isinstance(kind.load(tmp_path / "example.yaml"), kind)


def test_each_stored_format_is_listed_with_its_version():
    page = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"(?m)^\| \[([\w' ]+)\]\S+ \| (\d+) \|", page))
    assert {name: int(version) for name, version in listed.items()} == {
        "Model": model_file.VERSION,
        "Production record": database.FORMAT,
        "Model's note": model_store.VERSION,
        "Calibration": calibration.VERSION,
        "Bag": metadata.FORMAT,
        "Recipe": recipe.VERSION,
        "Product": PRODUCT_VERSION,
        "Lamp's reference": lamp_reference.VERSION,
        "Feed's cursor": mqtt.CURSOR_VERSION,
        "Backup": backup.VERSION,
        "Keypoint index": keypoints.VERSION,
    }
