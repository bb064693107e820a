"""The job, slabs, pallets and outlets as screens and viewers see them."""

from collections import Counter

from marble_line.line.controller.changeover import JobControl
from marble_line.line.controller.journal import Record
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.sequencer import SlabSequencer
from marble_line.line.jobs import Job
from marble_line.line.messages import (
    Alarm,
    JobState,
    OrderLine,
    OutletState,
    PalletState,
    TrackedSlab,
)


def slabs(sequencer: SlabSequencer, position: float) -> tuple[TrackedSlab, ...]:
    """The slabs on the belt at this belt position, the foremost first."""
    return tuple(
        TrackedSlab(
            slab.slab_id,
            min(max(position - slab.origin, 0.0), sequencer.settings.belt.length),
            *slab.size,
            grade=slab.grade.grade if slab.grade else "",
            destination=slab.destination,
            reason=slab.decision.reason if slab.decision else "",
            product=slab.job.product_name,
            thickness=slab.thickness,
        )
        for slab in sequencer.tracker.slabs
    )


def pallets(sequencer: SlabSequencer) -> tuple[PalletState, ...]:
    """The pallets in their bays, each with the number of slabs that are on their way to it."""
    bays, dispatcher = sequencer.pallet_bays, sequencer.dispatcher
    in_flight = Counter({gate.settings.bay: len(gate.reserved) for gate in dispatcher.gates})
    in_flight.update(slab.slot.bay for slab in sequencer.in_outlets if slab.slot)
    if len(dispatcher.outlets) == 1:  # with several, it is not known yet which takes a slab
        coming = (bays.pallet_for(s, bays.bays) for s in sequencer.tracker.slabs if not s.slot)
        in_flight.update(pallet.bay for pallet in coming if pallet)
    return tuple(
        PalletState(
            pallet.pallet_id,
            pallet.bay,
            pallet.destination,
            pallet.format.length if pallet.format else 0.0,
            pallet.format.width if pallet.format else 0.0,
            pallet.count,
            in_flight[pallet.bay],
            sequencer.pallet_bays.capacity(pallet),
            pallet.mass,
            pallet.job.product_name,
            pallet.job.order,
            pallet.job.block,
            pallet.job.product.slabs.thickness,
        )
        for _, pallet in sorted(sequencer.pallet_bays.bays.items())
    )


def outlets(sequencer: SlabSequencer) -> tuple[OutletState, ...]:
    """The outlets, in their order along the belt."""
    return tuple(
        OutletState(
            outlet.name,
            outlet.place,
            outlet.state,
            outlet.problem,
            next((slab.slab_id for slab in outlet.slabs), ""),
            outlet.finished,
        )
        for outlet in sequencer.dispatcher.outlets
    )


def order_progress(job: Job, record: Record) -> tuple[OrderLine, ...]:
    """How much of each quantity that a job's order asks for has been made."""
    made = record.made_for(job.product_name, job.order) if job.quantities else {}
    lines = []
    for wanted in job.quantities:
        amounts = [made[grade] for grade in made if wanted.grade in ("", grade)]
        pieces, area = sum(count for count, _ in amounts), sum(area for _, area in amounts)
        if wanted.pieces:
            lines.append(OrderLine(wanted.grade, "pieces", wanted.pieces, pieces))
        else:
            lines.append(OrderLine(wanted.grade, "m2", wanted.square_metres, area))
    return tuple(lines)


def job_state(
    jobs: JobControl, sequencer: SlabSequencer, progress: tuple[OrderLine, ...]
) -> JobState:
    """The current job, and how far the change to it has come."""
    job, on_line = jobs.current, {*sequencer.tracker.slabs, *sequencer.in_outlets}
    return JobState(
        job.job_id,
        job.product_name,
        job.product.stone,
        job.order,
        job.block,
        jobs.first_slab,
        sum(slab.job is not job for slab in on_line),
        progress,
        tuple(sequencer.product_check.matches),
    )


def order_met(job: JobState) -> list[Alarm]:
    """A warning once every quantity of the order has been made."""
    met = job.progress and all(line.met for line in job.progress)
    return [AlarmType.ORDER_MET.alarm(f"order {job.order} is met")] if met else []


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
