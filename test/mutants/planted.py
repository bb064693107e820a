"""Faults to plant in the source, each with a shift in which the referee must object to it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str  # within src/marble_line
    old: str  # which must stand there exactly once
    new: str
    complaint: str  # a part of what the referee must say
    scenario: dict = field(default_factory=dict)


def striking(kind, **more):
    return {"faults": [{"kind": kind, "slab": 3, **more}]}


ONE_FORMAT = {"slabs": {"formats": [{"length": 0.3, "width": 0.3}]}}
LARGE_FORMAT = {"slabs": {"formats": [{"length": 0.6, "width": 0.4}]}}
RULES = {
    "settings": {"routing": [{"grade": "low", "size": "30x30", "pallet": "small"}], **ONE_FORMAT}
}
SEQUENCER, ROUTING = "line/controller/sequencer.py", "line/controller/routing.py"
PALLETS, GANTRY = "line/controller/pallets.py", "devices/gantry.py"
WRITER, PICTURES = "records/writer.py", "records/picture_writer.py"
SCAN = "slab.stage is Stage.LABELLED and self._needs_scan(slab)"
COMPARISON = "if not problem and [code.strip() for code in result.barcodes] != [slab.label]:"
CLOCK_STEP = striking("clock_step")
NOT_READ = "the scanner did not read"

# fmt: off
MUTANTS = [
    Mutant("extra and low are swapped", ROUTING,
           "Decision(REVIEW if reason else grade.grade, reason, shade)",
           'Decision({"extra": "low", "low": "extra"}.get(grade.grade, grade.grade))',
           "misrouted"),
    Mutant("routing rules are ignored", ROUTING,
           "filter(fits, settings.routing)", "iter(())", "misrouted", RULES),
    Mutant("a rule's size is ignored", ROUTING,
           'and rule.size in ("", nominal.name)', "", "misrouted",
           {"settings": {"routing": [{"size": "30x30", "pallet": "small"}]}}),
    Mutant("chips are ignored", ROUTING,
           "chip.depth >= limits.chip", "False", "misrouted",
           {"stone": "synthetic", "slabs": 3, **striking("chipped")}),
    Mutant("every slab goes to review", ROUTING,
           "if nominal is None:", "if True:", "though nothing went wrong"),
    Mutant("grades are joined by arrival", SEQUENCER,
           "slab = self.tracker.find(grade.slab_id)",
           "slab = next(s for s in self.tracker.slabs if s.length and not s.grade)\n"
           "        object.__setattr__(grade := __import__('copy').copy(grade), 'stamp', "
           "slab.image_stamp)",
           "misrouted", {"settings": ONE_FORMAT, **striking("reordered_grade", duration=500)}),
    Mutant("a scan is not compared", SEQUENCER, COMPARISON, "if False:", NOT_READ,
           striking("wrong_read")),
    Mutant("no scan, with a wrong read", SEQUENCER, SCAN, "False", NOT_READ,
           striking("wrong_read")),
    Mutant("no scan, with a label fallen off", SEQUENCER, SCAN, "False", "has 0 labels",
           striking("label_not_stuck")),
    Mutant("an unread label passes", SEQUENCER,
           'self._check_result("scanner", slab, problem)', "pass", NOT_READ, striking("no_read")),
    Mutant("every label says extra", SEQUENCER,
           "slab.slab_id, grade or pallet,", 'slab.slab_id, "extra",', "has the label"),
    Mutant("a label's text says extra", "line/labels.py",
           "Label(barcode, (grade, slab_id,", 'Label(barcode, ("extra", slab_id,',
           "label that reads"),
    Mutant("labels keep the steady clock's time", SEQUENCER,
           "or pallet, self.clock.wall)", "or pallet, self.clock.now)", "wrong time",
           CLOCK_STEP),
    Mutant("the record keeps the steady clock's time", SEQUENCER,
           "_ids), self.clock.wall)", "_ids), self.clock.now)", "at another time",
           CLOCK_STEP),
    Mutant("every slab is recorded as extra", WRITER,
           '"grade": grade.grade or None', '"grade": "extra"', "with grade extra"),
    Mutant("length and width are swapped on record", WRITER,
           '"width": grade.size.width,', '"width": grade.size.length,', "is on record as 0."),
    Mutant("labels are not recorded", WRITER, "if slab.label:", "if False:", "with label None"),
    Mutant("pallets are recorded with a wrong destination", WRITER,
           '"destination": pallet.destination', '"destination": "extra"', "with destination extra"),
    Mutant("pallets are recorded with a wrong count", WRITER,
           '"count": pallet.count', '"count": pallet.count + 1', "with count"),
    Mutant("pallets are recorded with a wrong mass", WRITER,
           '"mass": pallet.mass', '"mass": pallet.mass / 2', "with a mass"),
    Mutant("positions are recorded from 2", WRITER,
           "slot and slot.number", "slot and slot.number + 1", "not on record at position"),
    Mutant("no picture is written", PICTURES,
           "write_atomically(self._folder / image_path(image.slab_id), jpeg)", "", "no picture"),
    Mutant("pictures are written with red and blue swapped", PICTURES,
           "encode_image(image.image,", "encode_image(image.image[..., ::-1].copy(),",
           "picture of something else"),
    Mutant("the pick is 22 cm too low", SEQUENCER,
           "belt.height + stone.thickness,", "belt.height + stone.thickness - 0.22,",
           "driven into the belt"),
    Mutant("slabs overlap on their pallet", PALLETS,
           "Spot(bay_x + x, bay_y + y,", "Spot(bay_x + x / 2, bay_y + y / 2,", "overlap",
           {"settings": ONE_FORMAT}),
    Mutant("slabs overhang their pallet", PALLETS,
           "Spot(bay_x + x, bay_y + y,", "Spot(bay_x + x + 0.2, bay_y + y,", "overhangs"),
    Mutant("slabs are let go above their stack", PALLETS,
           "(level + 1) * settings", "(level + 3) * settings", "off its stack"),
    Mutant("stacks have no limit of height", PALLETS,
           "limits.max_height / slabs.thickness", "99", "too tall",
           {"settings": {"pallets": {"max_height": 0.02}, **LARGE_FORMAT}}),
    Mutant("stacks have no limit of mass", PALLETS,
           "limits.max_mass / mass", "99", "too heavy",
           {"settings": {"pallets": {"max_mass": 10}, **ONE_FORMAT}}),
    Mutant("sizes share a pallet", PALLETS,
           "if pallet.format != slab.format:", "if False:", "mixes sizes"),
    Mutant("the gantry goes straight to the pallet", GANTRY,
           "for spot in (self._above(job.place), job.place):", "for spot in (job.place,):",
           "driven into"),
    Mutant("the belt runs on during a pick", SEQUENCER,
           'return float("-inf")', 'return float("inf")', "belt moved under the gripper"),
]
# fmt: on
