import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from support.shifts import offline, played

from marble_line.bringup.settings import Settings
from marble_line.common.files import CONFIG
from marble_line.common.schema import read_yaml
from marble_line.line.messages import BeltState
from marble_line.ros.visualization.scene import Boxes, Label, Scene

URDF = CONFIG / "gantry.urdf"


def boxes(scene, part):
    return [shape for shape in scene.shapes() if isinstance(shape, Boxes) and shape.part == part]


def test_slabs_are_drawn_where_the_world_has_them_and_end_in_stacks(tmp_path):
    line, scene = offline(tmp_path, 6), Scene(Settings.load())
    world, errors, lifted, labels = line.shift.world, [], [], set()

    def compare(message, _):
        scene.receive(message)
        labels.update(each.text for each in scene.shapes() if isinstance(each, Label))
        for slab in boxes(scene, "slabs") if isinstance(message, BeltState) else ():
            ((x, _, z),) = slab.tops
            lifted.append(z > 0.85)
            if 0.9 < x < 1.7 and z == pytest.approx(0.82) and not world.gantry.holding:
                errors.append(min(abs(each.front - each.length / 2 - x) for each in world.slabs))

    line.taps.append(compare)
    played(line)
    assert max(errors) < 0.04
    assert any(lifted)
    stacks = boxes(scene, "stacks")
    assert sum(len(stack.tops) for stack in stacks) == 6
    rows = list(line.shift.plan.rows())
    assert len({stack.colour for stack in stacks}) == len({row["pallet"] for row in rows})
    assert {f"{row['id']}\n{row['pallet']}" for row in rows} <= labels


@pytest.mark.skipif(not shutil.which("check_urdf"), reason="install liburdfdom-tools")
def test_check_urdf_accepts_the_gantry():
    assert "root Link: line" in subprocess.check_output(["check_urdf", URDF], text=True)


def test_the_gantry_fits_the_shipped_rig():
    settings, joints = Settings.load(), ElementTree.parse(URDF)
    for axis, places in zip("xy", zip(*settings.pallets.bays, strict=True), strict=True):
        limit = joints.find(f"joint[@name='gantry_{axis}']/limit")
        assert float(limit.get("lower")) < min(places) < max(places) < float(limit.get("upper"))


def test_the_layouts_name_topics_and_fields_that_exist():
    from marble_line.line.operations.requests import MACHINE_COMMANDS
    from marble_line.wire.topics import ROUTES

    views = {f"view/{name}" for name in ("scene", "camera", "annotated")}
    displays = read_yaml(CONFIG / "line.rviz")["Visualization Manager"]["Displays"]
    assert {each["Topic"]["Value"] for each in displays if "Topic" in each} == views

    perspective = json.dumps(json.loads((CONFIG / "line.perspective").read_text()))
    named = set(re.findall(r"'/([\w/]+)'", perspective))
    fields = {f"{r.name}/{name}" for kind, r in ROUTES.items() for name in kind.__annotations__}
    assert len(named) == 7
    assert named <= views | fields | {f"line/{command}" for command in MACHINE_COMMANDS}
