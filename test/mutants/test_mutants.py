"""`make mutants` runs them all. These keep its list current, and show that it can fail."""

import runpy
from dataclasses import replace
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return runpy.run_path(str(FOLDER / "run.py"))


def test_every_fault_can_still_be_planted(runner):
    for mutant in runner["MUTANTS"]:
        source = (runner["ROOT"] / "src/marble_line" / mutant.file).read_text(encoding="utf-8")
        assert source.count(mutant.old) == 1, mutant.name


def test_a_fault_is_caught_and_a_harmless_change_is_not(runner):
    swapped = runner["MUTANTS"][0]
    assert runner["verdict"](swapped) == ""
    assert "not caught" in runner["verdict"](replace(swapped, new=f"({swapped.old})"))
