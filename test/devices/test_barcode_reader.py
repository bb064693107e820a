"""A reader's replies to commands are not barcodes."""

from support.bench import problem
from support.rigs import PICK

from marble_line.devices.protocols import Label


def test_replies_are_not_read_as_barcodes(build):
    rig = build("line-tcp")
    rig.emulator.replies = True
    assert list(rig.device.read()) == []
    labeler = rig.bench.settings.layout.labeler
    slab = rig.bench.lay(labeler)
    rig.bench.sim["printer"].apply(Label("S-1", ()))
    slab.front += PICK - labeler
    assert list(rig.device.read()) == ["S-1"]


def test_a_refused_trigger_is_a_fault_and_not_an_unread_label(build):
    rig = build("line-tcp")
    rig.emulator.busy = True
    assert "refused its trigger with ER,LON,23" in problem(rig.device.read)
