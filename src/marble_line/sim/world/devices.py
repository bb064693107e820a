"""The world's devices. They follow the same protocols as the drivers of real ones."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import zxingcpp

from marble_line.devices.gantry import Gantry, GantryState
from marble_line.devices.motion import Motion
from marble_line.devices.protocols import (
    DeviceError,
    DriveStatus,
    Frame,
    Label,
    Placement,
    Reading,
)
from marble_line.line.outlets import numbered
from marble_line.sim.rendering.optics import Notch, Optics, SlabInView, add_noise, render
from marble_line.sim.rendering.stone import add_crack
from marble_line.sim.world import gantry as mechanics
from marble_line.sim.world.slab import SimSlab, StuckLabel, middle_colour
from marble_line.sim.world.supply import PLAIN_SCALE
from marble_line.sim.world.world import World
from marble_line.vision.findings import Pixels

SCANNER_REACH = 0.2  # either side of its place
VIEW_MARGIN = 0.3  # by which the view is longer than the longest slab
LAMP_AGEING_TIME = 60.0
CODE_128 = zxingcpp.BarcodeFormat.Code128
_READABLE = zxingcpp.BarcodeFormats(CODE_128)


def devices_in(world: World) -> dict[str, Any]:
    """Make each of the world's devices, by its name in `Settings.each_device`."""
    return {
        "sensors": SimSensors(world),
        "drive": SimDrive(world),
        "camera": SimCamera(world),
        "printer": SimPrinter(world),
        "scanner": SimScanner(world),
        **{numbered("robot", n): SimRobot(world, each) for n, each in enumerate(world.gantries, 1)},
        "gates": SimGates(world),
        "desk_printer": SimDeskPrinter(world),
    }


class SimDevice:
    """A device of the world, which is ready unless a subclass says otherwise."""

    def __init__(self, world: World) -> None:
        self.world = world

    def check(self) -> None:
        pass

    def close(self) -> None:
        pass


class SimSensors(SimDevice):
    """The world's photo-eyes, encoder and emergency stop."""

    def read(self) -> Reading:
        world = self.world
        changes = tuple(world.eye_changes)
        world.eye_changes.clear()
        stopped = "emergency_stop" in world.faults.active
        return Reading(world.encoder, tuple(world.eyes), stopped, changes)


class SimDrive(SimDevice):
    """The drive of the world's belt."""

    def run(self, speed: float) -> DriveStatus:
        self.world.drive(speed)
        return DriveStatus(self.world.speed, "motor overload" if self.world.tripped else "")

    def reset(self) -> None:
        self.world.tripped = "drive_trip" in self.world.faults.active


class SimRobot(Gantry):
    """The product's own motion logic, as under GRBL or ros2_control, on the world's gantry."""

    def __init__(self, world: World, machine: mechanics.Gantry) -> None:
        self._world, self._machine = world, machine
        height = max(machine.rest_height, machine.limits.travel_height)
        fitted = {"origin": (0, 0, 0), "turns": True, "travel_height": height}
        super().__init__(machine.limits.model_copy(update=fitted))

    def now(self) -> float:
        return self._world.now

    def state(self) -> GantryState:
        machine = self._machine
        if not machine.powered:
            raise DeviceError("the gantry has no power")
        return GantryState(tuple(vars(machine.at).values()), bool(machine.holding), machine.moving)

    def start(self, placement: Placement) -> None:
        self._machine.slab_id = placement.slab_id
        super().start(placement)

    def move(self, motion: Motion) -> None:
        self._machine.move(motion.knots)

    def halt(self) -> None:
        self._machine.halt()

    def vacuum(self, on: bool) -> None:
        self._machine.switch_vacuum(on)

    def close(self) -> None:
        pass


class SimGates(SimDevice):
    """The world's gates, and the full sensors of their lanes."""

    def switch(self, opened: tuple[bool, ...]) -> None:
        for gate, on in zip(self.world.gates, opened, strict=True):
            gate.switch(on, self.world.now)

    def full(self) -> tuple[bool, ...]:
        return tuple(gate.is_full for gate in self.world.gates)


class SimCamera(SimDevice):
    """Draws the slabs under it.

    It zooms, as the paper's does, to show all of each source's detail.
    """

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._noise = np.random.default_rng(0)
        self._first = world.stock(1)
        self._previous: tuple[Frame, SimSlab | None] | None = None

    def capture(self) -> Frame:
        world, settings = self.world, self.world.settings
        axis = settings.layout.camera
        in_view = [slab for slab in world.slabs if not slab.in_hand]
        near = [
            each for each in in_view if abs(each.centre - axis) < (each.length + VIEW_MARGIN) / 2
        ]
        slab = min(near, key=lambda each: abs(each.centre - axis), default=None)
        faults = slab.faults if slab else {}
        if faults.get("lost_frame"):
            faults["lost_frame"].pop()
            raise DeviceError("the camera sent no frame")
        if "stale_frame" in faults and self._previous:
            # As from a driver's buffer: nothing but its pixels shows that it is old.
            frame, slab = self._previous
        else:
            frame = self._expose(in_view, slab)
            centred = slab and abs(slab.centre - axis) < slab.length / 4
            if slab and centred and "ageing_lamp" not in world.faults.active:
                slab.colour = middle_colour(frame.pixels).tolist()
            if "black_frame" in faults:
                frame.pixels[:] = 0
            if "partial_frame" in faults:
                frame.pixels[len(frame.pixels) * 3 // 5 :] = 0
        if slab:
            world.frames.append((world.now, slab))
        self._previous = frame, slab
        return frame

    def _expose(self, slabs: list[SimSlab], nearest: SimSlab | None) -> Frame:
        """Without a slab in view, it is zoomed as for the first."""
        settings, slab = self.world.settings, nearest or self._first
        scale = slab.metres_per_pixel / (1 - slab.thickness / settings.camera.height)
        if slab.frame:
            # Nobody has seen the real rig empty, so between slabs its lamp is off.
            pixels = add_noise(slab.frame.pixels(), 0.3, self._noise)
            return Frame(pixels if nearest else pixels * np.uint8(0), metres_per_pixel=scale)
        optics = self._optics(plain=slab.metres_per_pixel >= PLAIN_SCALE)
        lying = [
            self._lying(slab)
            for slab in slabs
            if abs(slab.centre - settings.layout.camera) < (optics.field_length + slab.length) / 2
        ]
        return Frame(render(optics, lying, scale, self._noise), metres_per_pixel=scale)

    def _optics(self, plain: bool) -> Optics:
        settings, rig, active = self.world.settings, self.world.rig, self.world.faults.active
        formats = [size for job in self.world.jobs for size in job.settings.slabs.formats]
        length = max(size.length for size in formats) + VIEW_MARGIN
        width = max(0.4, *(size.width for size in formats)) + 0.2
        optics = Optics(
            field_length=length,
            field_width=width,
            camera_height=settings.camera.height,
            distortion=-rig.barrel * 4 * settings.camera.height**2 / (length**2 + width**2),
            uneven_light=rig.vignetting,
            ground=rig.ground,
            travel=self.world.encoder,
            shadow=rig.shadow,
            side_faces=rig.side_faces,
            glare=rig.glare,
        )
        if plain:
            return replace(optics, noise=0.0, uneven_light=0.0, grey_patch=False)
        for lamp in active.get("ageing_lamp", ()):
            lost = lamp.fault.amount * min(1.0, (self.world.now - lamp.since) / LAMP_AGEING_TIME)
            optics = replace(optics, lamp_gain=optics.lamp_gain * (1 - lost), yellowing=lost / 4)
        return replace(optics, dirt=3.0) if "dirty_lens" in active else optics

    def _lying(self, slab: SimSlab) -> SlabInView:
        settings = self.world.settings
        cracked = "cracked" in slab.faults and slab.metres_per_pixel < PLAIN_SCALE
        face = add_crack(slab.face(), slab.number) if cracked else slab.face()
        damage = {
            "chipped": Notch(slab.length / 5, slab.width / 2, 0.008),
            "flaked": Notch(-slab.length / 5, -slab.width / 2, 0.012, flake=True),
            "broken": Notch(slab.length / 2, -slab.width / 2, 0.45 * slab.width),
        }
        chips = tuple(notch for kind, notch in damage.items() if kind in slab.faults)
        size = (slab.length, slab.width, slab.thickness)
        return SlabInView(
            face, *size, slab.centre - settings.layout.camera, slab.y, slab.skew, chips
        )


def _bars(text: str) -> Pixels:
    image = zxingcpp.create_barcode(text, CODE_128).to_image(scale=2, add_quiet_zones=True)
    return np.asarray(image)[:12].copy()


class SimPrinter(SimDevice):
    """Sticks a real Code 128 picture on whichever slab is under it."""

    def check(self) -> None:
        if "out_of_labels" in self.world.faults.active:
            raise DeviceError("the printer is out of labels; load a new roll")

    def apply(self, label: Label) -> None:
        self.check()
        x = self.world.settings.layout.labeler
        for slab in self.world.slabs:
            if slab.covers(x) and "label_not_stuck" not in slab.faults:
                # It was made out once the slab had passed the second eye, perhaps before a stop.
                times = tuple(sorted({self.world.wall, *slab.passed_at}))
                bars = _bars(label.barcode)
                slab.labels.append(
                    StuckLabel(label.barcode, label.lines, bars, slab.front - x, times)
                )

    def reset(self) -> None:
        pass


class SimDeskPrinter(SimDevice):
    """Leaves each label in the storage area, for people to stick on."""

    def apply(self, label: Label) -> None:
        self.world.storage.labels[label.barcode.split(" ")[0]] = label

    def reset(self) -> None:
        pass


class SimScanner(SimDevice):
    """Decodes the pictures of the labels that lie near it."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._noise = np.random.default_rng(0)
        self._previous = _bars("0")

    def read(self) -> tuple[str, ...]:
        layout = self.world.settings.layout
        x = layout.scanner or layout.pick
        texts: set[str] = set()
        for slab in self.world.slabs:
            for label in slab.labels:
                if abs(slab.front - label.from_front - x) <= SCANNER_REACH:
                    slab.last_scan = tuple(self._decode(slab, label.bars))
                    texts.update(slab.last_scan)
        return tuple(sorted(texts))

    def _decode(self, slab: SimSlab, bars: Pixels) -> list[str]:
        if "wrong_read" in slab.faults:
            bars = self._previous
        self._previous = bars
        seen = cv2.blur(bars, (25 if "no_read" in slab.faults else 1, 3)) // 4 * 3
        seen += self._noise.integers(20, 40, seen.shape, np.uint8)
        return [code.text for code in zxingcpp.read_barcodes(seen, _READABLE, try_rotate=False)]
