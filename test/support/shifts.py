"""Simulated shifts without ROS, for tests."""

import sqlite3
from pathlib import Path

from marble_line.line.messages import Request, State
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


def said_in_shifts(folder):
    """The messages of two short shifts, which have every kind between them."""
    said, faults = [], [{"kind": "dropped_slab", "slab": 2}]
    for cell in ("three-gantries", "plc-modbus"):
        line = offline(folder / cell, 2, cell=cell, faults=faults)
        line.taps.append(lambda message, _: said.append(message))
        played(line)
    return said


def assert_sound(result):
    """Every slab is in one place, the right one, and the record says so too."""
    assert result["problems"] == [], result["problems"]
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

    def ask(*fields, **more):
        return line.runners["conveyor"].request(Request(*fields, **more), line.shift.world.now)

    return ask


ONE_FORMAT = {"formats": [{"length": 0.4, "width": 0.3}]}
TWO_STONES = {
    "crema": {"stone": "cream", "slabs": ONE_FORMAT},
    "gris": {"stone": "grey", "slabs": ONE_FORMAT | {"thickness": 0.03}},
}


def with_jobs(folder, slabs, *jobs, products=TWO_STONES, **scenario):
    """A shift of jobs, each given as its first slab, product, order and block."""
    named = [dict(zip(("slab", "product", "order", "block"), job, strict=False)) for job in jobs]
    return offline(folder, slabs, products=products, jobs=named, **scenario)


def held_at_the_end(line):
    """Play a shift until its last slab is stacked, hold the line, and take over."""
    step_until(line, lambda: line.shift.complete, 20_000)
    ask = take_over(line)
    ask("hold")
    step_until(line, lambda: line.shift.line.state == State.HELD)
    return ask


def query(folder, sql, *values):
    database = sqlite3.connect(Path(folder, "record", "record.sqlite3"))
    try:
        return database.execute(sql, values).fetchall()
    finally:
        database.close()
