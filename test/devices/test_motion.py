"""The gantry's paths and motions, checked by a spline and boxes that share no code with them."""

import math
from itertools import pairwise

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from marble_line.devices.gantry_path import path_over
from marble_line.devices.motion import Motion
from marble_line.devices.protocols import Obstacle, Spot

BAYS = [(x, y) for x in (0.85, 1.85, 2.85, 3.85) for y in (1.0, -1.0, 1.8, -1.8)]
SPEED, ACCELERATION = 1.5, 3.0


def random_placement(seed):
    """A slab, a stack of any height in every bay, and the motion to one of them."""
    rng = np.random.default_rng(seed)
    load = (rng.choice([0.3, 0.6]), rng.choice([0.3, 0.4]), rng.choice([0.01, 0.02, 0.05]))
    stacks = [
        Obstacle(x, y, 0.85, 0.65, rng.choice([0.15, rng.uniform(0.15, 0.75)])) for x, y in BAYS
    ]
    goal = stacks[rng.integers(len(stacks))]
    start = Spot(1.85, 0.0, 0.8 + load[2], 0.02)
    end = Spot(goal.x + 0.1, goal.y, goal.top + load[2], rng.choice([0, math.pi / 2]))
    path = path_over(start, end, load, [Obstacle(1.1, 0.0, 2.2, 0.83, start.z), *stacks], 1.0)
    corners = [(tuple(vars(corner.spot).values()), corner.spare) for corner in path]
    return load, stacks, end, Motion.through(corners, SPEED, ACCELERATION)


def sampled(motion, derivative=0):
    columns = zip(*((k.time, k.axes, k.velocity) for k in motion.knots), strict=True)
    return CubicHermiteSpline(*columns)(np.linspace(0, motion.duration, 2000), derivative)


def fastest(motion, derivative):
    return np.linalg.norm(sampled(motion, derivative)[:, :3], axis=1).max()


@pytest.mark.parametrize("seeds", [range(0, 100), range(100, 200)])
def test_a_slab_clears_the_belt_and_every_stack_within_the_limits(seeds):
    for seed in seeds:
        (length, width, thickness), stacks, end, motion = random_placement(seed)
        x, y, z, yaw = sampled(motion).T
        assert motion.end == pytest.approx(tuple(vars(end).values()))
        assert fastest(motion, 1) <= SPEED * 1.001 and fastest(motion, 2) <= ACCELERATION * 1.01
        assert z.max() <= 1.0
        cos, sin = np.abs(np.cos(yaw)), np.abs(np.sin(yaw))
        under_way = (np.hypot(x - 1.85, y) > 0.08) & (np.hypot(x - end.x, y - end.y) > 1e-3)
        for each in (Obstacle(1.1, 0.0, 2.2, 0.83, 0.8 + thickness), *stacks):
            over = np.abs(x - each.x) < (each.length + length * cos + width * sin) / 2
            over &= np.abs(y - each.y) < (each.width + length * sin + width * cos) / 2
            assert (z - thickness - each.top)[over & under_way].min(initial=1) > 0.005, seed


def test_it_is_quicker_than_three_moves_from_rest_to_rest():
    corners = [(0, 0, 0.82), (0, 0, 1.0), (0, 1.8, 1.0), (0, 1.8, 0.17)]
    apart = sum(
        Motion.through([(corners[at], 0), (corners[at + 1], 0)], SPEED, ACCELERATION).duration
        for at in range(3)
    )
    assert apart == pytest.approx(2 * math.sqrt(0.18 / 3) + (1.8 + 0.83) / 1.5 + 1)
    assert (
        Motion.through([(each, 0) for each in corners], SPEED, ACCELERATION).duration < apart - 0.1
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_stop_stays_on_the_path_within_the_limits(seed):
    motion = random_placement(seed)[-1]
    way = sampled(motion)[:, :3]
    for elapsed in np.linspace(0.05, motion.duration - 0.05, 12):
        assert motion.time_at(motion.at(elapsed).axes) == pytest.approx(elapsed, abs=0.01)
        if stop := motion.stop(elapsed, 1.0, ACCELERATION):
            apart = np.linalg.norm(sampled(stop)[::40, None, :3] - way, axis=2).min(axis=1)
            assert apart.max() < 0.003 and not any(stop.knots[-1].velocity)
            assert fastest(stop, 2) <= ACCELERATION * 1.01, elapsed
        else:
            assert motion.duration - elapsed < 1.3


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_of_few_straight_pieces_keeps_near_the_path(seed):
    motion = random_placement(seed)[-1]
    points = np.array([motion.knots[0].axes, *motion.outline(14)])[:, :3]
    assert len(points) <= 15 and points[-1] == pytest.approx(motion.end[:3])
    along = np.concatenate([np.linspace(a, b, 20) for a, b in pairwise(points)])
    assert np.linalg.norm(along[:, None] - sampled(motion)[:, :3], axis=2).min(axis=1).max() < 0.006
