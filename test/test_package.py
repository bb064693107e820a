"""`package.xml` and `pyproject.toml` declare all that the code needs."""

import ast
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from xml.etree import ElementTree

import pytest

from marble_line import __version__

tomllib = pytest.importorskip("tomllib", reason="needs Python 3.11")

ROOT = Path(__file__).parents[1]
MANIFEST = ElementTree.parse(ROOT / "package.xml").getroot()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ROS_DEPENDENCIES = {each.text for each in MANIFEST if each.tag in ("depend", "exec_depend")}

#: Modules that come with a declared library, under another name.
BROUGHT_BY = {"pydantic_core": "pydantic", "starlette": "fastapi", "serial": "pyserial"}


def imported():
    for path in [*ROOT.glob("src/**/*.py"), *ROOT.glob("launch/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def canonical(name):
    return re.sub(r"[-_.]", "-", re.match(r"[\w.-]+", name)[0]).lower()


def test_every_import_is_declared():
    requirements = sum(PROJECT["optional-dependencies"].values(), PROJECT["dependencies"])
    from_pip = {canonical(each) for each in requirements if ";" not in each}  # others are ROS's
    distributions = packages_distributions() | {"cv2": ["opencv-python-headless"]}

    def declared(module):
        names = [BROUGHT_BY.get(module, module), *distributions.get(module, ())]
        return module in ROS_DEPENDENCIES or from_pip & set(map(canonical, names))

    foreign = set(imported()) - sys.stdlib_module_names - {"marble_line", "marble_line_ros"}
    assert [module for module in foreign if not declared(module)] == []


def test_every_package_that_a_launch_file_or_a_layout_starts_is_declared():
    launched = "".join(path.read_text() for path in ROOT.glob("launch/*.py"))
    plugins = re.findall(r"'(rqt_\w+)/", (ROOT / "config/line.perspective").read_text())
    started = {*re.findall(r'package="(\w+)"', launched), *plugins}
    assert {"rviz2", "rqt_plot"} <= started <= ROS_DEPENDENCIES


def test_the_version_is_one_and_in_the_changelog():
    assert MANIFEST.findtext("version") == __version__
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
