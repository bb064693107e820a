"""Does in the world what a person at the console has told the line of: jobs, moves and pallets."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from marble_line.bringup.catalogue import ProductFiles
from marble_line.common.errors import MarbleLineError
from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import LineState
from marble_line.line.patterns import place_on_pallet
from marble_line.line.settings import REVIEW, Format
from marble_line.records.database import reading
from marble_line.sim.planning.jobs import TrueJob
from marble_line.sim.planning.scenario import ScenarioJob
from marble_line.sim.world.slab import SimSlab
from marble_line.sim.world.storage import StoredPallet
from marble_line.sim.world.world import World

_MOVES = (
    "SELECT moves.rowid, moves.*, "
    "(SELECT destination FROM pallets WHERE id = from_pallet) AS source, "
    "(SELECT sold_as FROM graded_slabs WHERE id = slab) AS grade "
    "FROM moves WHERE moves.rowid > ? AND to_pallet IS NOT from_pallet ORDER BY moves.rowid"
)


class Helper:
    """Feeds the product that the line is set to, and lifts what the record says was lifted."""

    def __init__(self, world: World, follows_jobs: bool) -> None:
        """`follows_jobs` is False if a scenario decides what is fed."""
        self._world, self._follows_jobs = world, follows_jobs
        self._last_move = 0
        self._was_producing = False

    def follow(self, line: LineState) -> None:
        """Take the line's latest report."""
        storage, producing = self._world.storage, line.state in PRODUCING
        for pallet in line.pallets:
            if pallet.pallet_id in storage.pallets:
                storage.put_back(pallet.pallet_id, pallet.bay)
        with suppress(MarbleLineError):  # the line itself reports a file that it cannot read
            if self._follows_jobs:
                self._follow_job(line)
            if not (producing and self._was_producing):
                self.catch_up(line)
        self._was_producing = producing

    def _follow_job(self, line: LineState) -> None:
        world, name = self._world, line.job.product.partition(", model ")[0]
        if name and (name, line.job.order, line.job.block) != world.job.lot:
            product = ProductFiles(world.settings).find(name)[1]
            asked = ScenarioJob(slab=1, product=name, order=line.job.order, block=line.job.block)
            settings = world.settings.changed(product.as_settings())
            world.change_over(TrueJob(asked, settings, mix_blocks=product.mix_blocks))

    def catch_up(self, line: LineState) -> None:
        """Carry out the moves that have been put on record since the last call."""
        with reading(Path(self._world.settings.line.record)) as database:
            for move in database.execute(_MOVES, (self._last_move,)).fetchall():
                self._last_move = move["rowid"]
                self._move(move, {each.pallet_id: each.bay for each in line.pallets})

    def _move(self, move: sqlite3.Row, bays: dict[str, int]) -> None:
        storage, source = self._world.storage, self._stack(move["from_pallet"], bays)
        slab = next((each for each in source if each.picked_as == move["slab"]), None)
        if slab is None:  # it was stacked before this world began
            return
        storage.lift(slab, source, is_pile=move["source"] == REVIEW)
        if not (pallet_id := move["to_pallet"]):
            storage.scrap.append(slab)
            return
        if pallet_id not in bays:
            storage.pallets.setdefault(pallet_id, StoredPallet())
        slab.reviewed_as, size = move["grade"], Format(length=slab.length, width=slab.width)
        spot = place_on_pallet(
            size, move["to_position"], slab.thickness, self._world.settings.pallets
        )
        storage.lay(slab, self._stack(pallet_id, bays), bays.get(pallet_id), spot)

    def _stack(self, pallet_id: str, bays: dict[str, int]) -> list[SimSlab]:
        if pallet_id in bays:
            return self._world.stacks[bays[pallet_id]]
        return self._world.storage.pallets.get(pallet_id, StoredPallet()).slabs
