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
WRITER, PICTURES = "records/writing/rows.py", "records/writing/picture_writer.py"
SLAB, PATTERNS = "line/slab.py", "line/patterns.py"
CHANGEOVER, MOVES = "line/controller/changeover.py", "line/operations/slab_moves.py"
OUTLET, DISPATCHER = "line/controller/outlet.py", "line/controller/dispatcher.py"
ROBOT, GATE = "line/controller/robot_outlet.py", "line/controller/gate_outlet.py"
PLANNER, GATES = "devices/gantry_planner.py", "line/stations/gates.py"
PLC = "line/controller/plc_lanes.py"
PRODUCTS = {
    "crema": {"stone": "cream", **ONE_FORMAT},
    "gris": {"stone": "grey", **ONE_FORMAT},
    "crema thick": {"stone": "cream", "slabs": ONE_FORMAT["slabs"] | {"thickness": 0.03}},
    "crema honed": {"stone": "cream", **ONE_FORMAT},
}


def changing_to(**second):
    first = {"slab": 1, "product": "crema", "order": "1", "block": "a"}
    return {"products": PRODUCTS, "jobs": [first, first | {"slab": 7} | second]}


def in_cell(cell, kind="", slabs=20, **more):
    faults = [{"kind": kind, "slab": 8, **more}] if kind else []
    return {"cell": cell, "slabs": slabs, "faults": faults}


TALL_STACKS = {"slabs": 20, "settings": {"pallets": {"deck": 0.78}, **LARGE_FORMAT}}
REVIEWS = {
    "settings": {
        "devices": {"desk_printer": {"backend": "sim"}},
        **ONE_FORMAT,
        "pallets": {"max_count": 3, "bays": [[1.85, 1], [2.85, 1], [0.85, 1], [1.85, -1]]},
    },
    "faults": [{"kind": "no_read", "slab": slab} for slab in (6, 7)],
    "operator": {"reviews": True},
    "slabs": 16,
}
SCAN = '"scanner" in self.stations.names and slab.destination != REVIEW'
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
           "filter(fits, product.routing)", "iter(())", "misrouted", RULES),
    Mutant("a rule's size is ignored", ROUTING,
           'and rule.size in ("", size)', "", "misrouted",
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
    Mutant("every label says extra", SLAB,
           "grade_on_label(self.verdict, grade, self.destination)", '"extra"', "has the label"),
    Mutant("a label's text says extra", "line/labels.py",
           "Label(barcode, (grade, slab_id,", 'Label(barcode, ("extra", slab_id,',
           "label that reads"),
    Mutant("labels keep the steady clock's time", SEQUENCER,
           "make_label(self.clock.wall)", "make_label(self.clock.now)", "wrong time",
           CLOCK_STEP),
    Mutant("the record keeps the steady clock's time", SEQUENCER,
           "slab_id, self.clock.wall,", "slab_id, self.clock.now,", "at another time",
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
    Mutant("the pick is 22 cm too low", ROBOT,
           "belt.height + slab.thickness,", "belt.height + slab.thickness - 0.22,",
           "driven into the belt"),
    Mutant("slabs overlap on their pallet", PATTERNS,
           "Spot(bay_x + x, bay_y + y,", "Spot(bay_x + x / 2, bay_y + y / 2,", "overlap",
           {"settings": ONE_FORMAT}),
    Mutant("slabs overhang their pallet", PATTERNS,
           "Spot(bay_x + x, bay_y + y,", "Spot(bay_x + x + 0.2, bay_y + y,", "overhangs"),
    Mutant("slabs are let go above their stack", PATTERNS,
           "(level + 1) * thickness", "(level + 3) * thickness", "off its stack"),
    Mutant("stacks have no limit of height", PATTERNS,
           "limits.max_height / slabs.thickness", "99", "too tall",
           {"settings": {"pallets": {"max_height": 0.02}, **LARGE_FORMAT}}),
    Mutant("stacks have no limit of mass", PATTERNS,
           "limits.max_mass / mass", "99", "too heavy",
           {"settings": {"pallets": {"max_mass": 10}, **ONE_FORMAT}}),
    Mutant("sizes share a pallet", PALLETS,
           "if pallet.format != slab.format:", "if False:", "mixes sizes"),
    Mutant("the gantry goes straight to the pallet", PLANNER,
           "if is_above and not loaded:", "if True:", "driven into"),
    Mutant("the stacks on the way are overlooked", ROBOT,
           "return loaded, *self._line.pallet_bays.stacks(self.bays)", "return (loaded,)",
           "driven into", TALL_STACKS),
    Mutant("the gripper waits too low", PLANNER, "+ self._settings.waiting_height", "+ 0.01",
           "driven into a slab on the belt"),
    Mutant("corners are taken too fast", "devices/motion.py",
           "2 * change / acceleration", "change / acceleration / 2", "accelerate too hard"),
    Mutant("the belt runs on during a pick", DISPATCHER,
           "return -math.inf", "return math.inf", "belt moved under the gripper"),
    Mutant("products share a pallet", PALLETS,
           "if theirs.product_name != own.product_name:", "if False:", "mixes products",
           changing_to(product="crema honed")),
    Mutant("orders share a pallet", PALLETS,
           "if theirs.order != own.order:", "if False:", "mixes orders", changing_to(order="2")),
    Mutant("blocks share a pallet", PALLETS,
           "if theirs.block != own.block and", "if False and", "mixes blocks",
           changing_to(block="b")),
    Mutant("slabs on the belt go over to the new job", SEQUENCER,
           "if late and slab.origin >= late.origin and slab", "if slab", "on record with block b",
           changing_to(block="b")),
    Mutant("the new job keeps the old model", CHANGEOVER,
           'return "" if job.model == self._default.model else job.model', 'return ""',
           "though nothing went wrong", changing_to(product="gris", slab=3)),
    Mutant("the new job keeps the old thickness", SLAB,
           "return self.job.product.slabs.thickness", "return 0.02", "driven into",
           changing_to(product="crema thick")),
    Mutant("a restart forgets the job", CHANGEOVER,
           "self._resume(last or self.current)", "self._resume(self.current)",
           "on record with product default",
           changing_to(block="b") | striking("node_death", duration=2, at=0.3)),
    Mutant("a forgotten changeover is not noticed", SEQUENCER,
           "self.product_check.note(slab)", "pass", "on record with product crema",
           changing_to(product="gris", forgotten=True)),
    Mutant("a pallet keeps the count of a slab that left it", MOVES,
           "line.sequencer.pallet_bays.remove_slab(source, _mass(slab, source))", "pass",
           "with count", REVIEWS),
    Mutant("the wrong slab is recorded as filling a gap", MOVES,
           "else above[-1:], gap)", "else above, gap)", "not on record at position",
           REVIEWS),
    Mutant("a reviewed slab is sent by the machine's grade", ROUTING,
           "grade = slab.verdict or (slab.grade.grade if slab.grade else",
           "grade = 'extra' or (slab.grade.grade if slab.grade else", "misrouted", REVIEWS),
    Mutant("a pallet's label counts one slab too many", "line/labels.py",
           "{pallet.pieces} pcs", "{pallet.pieces + 1} pcs", "has a label that reads", REVIEWS),
    Mutant("the stock is not brought up to date", "records/writing/writer.py",
           '"DELETE FROM contents WHERE pallet = ?",', "", "counts towards stock"),
    Mutant("a gate's delay is not allowed for", GATES,
           "ahead = gate.delay + (period", "gate = gate.model_copy(update={'delay': 1e-3})\n"
           "        ahead = gate.delay + (period", "struck a slab", in_cell("gates")),
    Mutant("a slab that its gate missed counts as in the lane", GATE,
           "self._note_missed(slab)", "self._note_entering(self._window(slab)[0])",
           "with count", in_cell("gates", "gate_stuck_shut", duration=4)),
    Mutant("a full lane is fed", GATE,
           "self.lane_is_full = full", "pass", "into a full lane",
           in_cell("gates", "full_lane", 30, duration=20)),
    Mutant("a lane's pallet has no limit", GATE,
           "return pallet.count + len(self.reserved) <", "return pallet.count <", "too many",
           in_cell("gates") | {"settings": {"pallets": {"max_count": 4}}}),
    Mutant("a slab counts before those ahead of it are seen", OUTLET,
           "slab.identified = not self._unseen_ahead_of(slab)", "slab.identified = True",
           "not on record at position", in_cell("gates", "slipping_slab", at=3.0, duration=0.35)),
    Mutant("the PLC is given the lane of another slab", PLC,
           "lane_of(slab.destination),\n                result_id",
           "lane_of(self._line.tracker.slabs[0].destination),\n                result_id",
           "misrouted", in_cell("plc-modbus")),
    Mutant("a repeated exit is recorded again", PLC,
           "if report == self._last_exit:", "if False:", "on record twice", in_cell("plc-modbus")),
    Mutant("a slab in the PLC's lane is recorded with another grade", PLC,
           "self._taken[lane] += 1", "slab.grade = slab.grade and replace(slab.grade, grade='x')",
           "picture and grade of another", in_cell("plc-modbus")),
    Mutant("a moving slab is met where it was", PLANNER,
           "slab_at = job.pick.x + speed * elapsed", "slab_at = job.pick.x - 0.05",
           "off its centre", in_cell("three-gantries", slabs=6)),
    Mutant("a robot uses its neighbour's bays", "line/controller/robot_outlet.py",
           "pallet = bays.pallet_for(slab, self.bays)", "pallet = bays.pallet_for(slab, bays.bays)",
           "left its own space", in_cell("three-gantries")),
]
# fmt: on
