"""Simulated shifts without ROS, for tests."""

import sqlite3
from pathlib import Path

from marble_line.line.messages import Request
from marble_line.sim.offline import OfflineLine
from marble_line.sim.planning.scenario import Scenario
from marble_line.sim.prepare import SimOptions, prepare


def planned(folder, slabs=12, seed=0, **scenario):
    """The settings and the plan of a shift on plain stone."""
    scenario = Scenario.model_validate({"stone": "plain", **scenario})
    return prepare(SimOptions(folder, scenario=scenario, slabs=slabs, seed=seed))


def offline(folder, slabs=12, seed=0, **scenario):
    return OfflineLine(*planned(folder, slabs, seed, **scenario))


def played(line):
    line.run()
    return line.shift.plan.result()


def assert_sound(result):
    """Every slab is in one place, the right one, and the record says so too."""
    assert result["problems"] == []
    assert result["complete"]
    assert result["misrouted"] == 0
    assert result["fed"] == result["placed"] + result["review"] + result["removed"]


def step_until(line, condition, most=5000):
    for _ in range(most):
        line.step()
        if line.shift.line and condition():
            return
    raise AssertionError(f"it never happened; the line says {line.shift.line}")


def take_over(line):
    """Send the simulated operator home. What comes back makes a request in their place."""
    line.shift.operator.act = lambda _: None

    def ask(*fields):
        return line.runners["conveyor"].request(Request(*fields), line.shift.world.now)

    return ask


def query(folder, sql, *values):
    database = sqlite3.connect(Path(folder, "record", "record.sqlite3"))
    try:
        return database.execute(sql, values).fetchall()
    finally:
        database.close()
