from support.bench import problem

from marble_line.devices.printers import zpl
from marble_line.devices.protocols import Label


def test_a_stale_label_blocks_the_next_until_it_is_cancelled(build):
    rig = build("zpl")
    slab = rig.bench.lay(rig.bench.settings.layout.labeler)
    rig.emulator.tick = lambda seconds: None  # it takes labels and prints none
    rig.device.apply(Label("S-1", ()))
    assert "earlier label" in problem(lambda: rig.device.apply(Label("S-2", ())))
    assert len(rig.emulator.queue) == 1
    rig.device.reset()
    assert (rig.emulator.queue, slab.labels) == ([], [])


def test_a_label_that_stays_in_the_printer_fails_the_check(build, monkeypatch):
    rig = build("zpl")
    rig.emulator.tick = lambda seconds: None
    monkeypatch.setattr(zpl, "PRINT_TIME", 0)
    assert "earlier label" in problem(lambda: rig.device.apply(Label("S-1", ())))
    assert "earlier label" in problem(rig.device.check)


def test_a_paused_printer_is_sent_nothing(build):
    rig = build("zpl")
    rig.emulator.paused = True
    assert "paused" in problem(lambda: rig.device.apply(Label("S-1", ())))
    assert not rig.emulator.queue


def test_a_printer_of_another_resolution_is_refused(build):
    rig = build("zpl", wait=False)
    rig.emulator.dots_per_mm = 12
    assert "prints at 300 dpi" in problem(rig.device.check)


def test_a_silent_printer_s_hint_names_every_cause_in_its_guide(build):
    rig = build("zpl")
    rig.bench.strike("out_of_labels")
    hint = problem(rig.device.check)
    assert all(cause in hint for cause in ("labels", "ribbon", "open", "hot", "rewinder"))
