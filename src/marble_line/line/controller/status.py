"""The slabs and pallets as screens and viewers see them."""

from collections import Counter

from marble_line.line.controller.alarms import AlarmType
from marble_line.line.controller.sequencer import SlabSequencer
from marble_line.line.messages import Alarm, PalletState, TrackedSlab


def slabs(sequencer: SlabSequencer, position: float) -> tuple[TrackedSlab, ...]:
    """The slabs on the belt at this belt position, the foremost first."""
    return tuple(
        TrackedSlab(
            slab.slab_id,
            min(max(position - slab.origin, 0.0), sequencer.settings.belt.length),
            *sequencer.size_of(slab),
            grade=slab.grade.grade if slab.grade else "",
            destination=slab.destination,
            reason=slab.decision.reason if slab.decision else "",
        )
        for slab in sequencer.tracker.slabs
    )


def pallets(sequencer: SlabSequencer) -> tuple[PalletState, ...]:
    """The pallets in their bays, each with the number of slabs that are on their way to it."""
    coming = {*sequencer.tracker.slabs, *filter(None, [sequencer.picking])}
    in_flight = Counter(sequencer.pallet_bays.pallet_for(slab) for slab in coming)
    return tuple(
        PalletState(
            pallet.pallet_id,
            pallet.bay,
            pallet.destination,
            pallet.format.length if pallet.format else 0.0,
            pallet.format.width if pallet.format else 0.0,
            pallet.count,
            in_flight[pallet],
            sequencer.pallet_bays.capacity(pallet),
            pallet.mass,
        )
        for _, pallet in sorted(sequencer.pallet_bays.bays.items())
    )


def warnings(states: tuple[PalletState, ...], warn_at: float) -> list[Alarm]:
    """A warning for each pallet that will be at least the share `warn_at` full."""
    return [
        AlarmType.PALLET_FILLING.alarm(
            f"{pallet.pallet_id} ({pallet.destination}) holds {pallet.count} of {pallet.capacity}",
            f"bay {pallet.bay}",
        )
        for pallet in states
        if pallet.count + pallet.in_flight >= warn_at * pallet.capacity
    ]


def throughput(sequencer: SlabSequencer) -> float:
    """Slabs stacked per second, over the last few."""
    times = sequencer.finish_times
    return (
        (len(times) - 1) / (sequencer.clock.now - times[0])
        if times and sequencer.clock.now > times[0]
        else 0.0
    )
