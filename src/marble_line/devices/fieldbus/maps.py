"""The words of both handshakes. `check` and the manual print their maps from these."""

from collections.abc import Iterator

from marble_line.devices.fieldbus.words import Block, Field, Handshake

#: Over Modbus, the holding register at which our block begins. The PLC's begins at 0.
OUTGOING_REGISTER = 100
#: Over OPC UA, the names of the two arrays of UInt16.
INCOMING_NODE, OUTGOING_NODE = "FromPlc", "ToPlc"

SORTING = Handshake(
    Block(
        Field("heartbeat", "Changes at least twice a second"),
        Field("trigger", "The sequence number of the slab that is under the camera now, or 0"),
        Field("trigger_slab", "The PLC's own number for that slab", "UDINT"),
        Field("result_ack", "The last `result` that was read"),
        Field("exit", "The sequence number of a slab that has left the belt, or 0"),
        Field("exit_slab", "The PLC's own number for it", "UDINT"),
        Field("exit_lane", "The lane that it went into; 0 if it was taken off by hand"),
        Field("oldest", "The oldest sequence number whose exit is not acknowledged, or 0"),
        Field("job", "A new number for each request to change the job, or 0"),
        Field("job_product", "Its product, counted from 1 in `plc.products`"),
        Field("job_order", "Its order", "TEXT"),
        Field("job_block", "Its block", "TEXT"),
    ),
    Block(
        Field("heartbeat", "Changes at least four times a second"),
        Field("ready", "1 while slabs can be graded"),
        Field("seen", "The last `trigger` that was seen"),
        Field("exposed", "The last `trigger` whose picture has been taken"),
        Field("result", "The sequence number that this answer is for, or 0"),
        Field("result_slab", "The PLC's own number for that slab", "UDINT"),
        Field("result_lane", "Its lane"),
        Field("result_id", "Our ID for it", "TEXT"),
        Field("result_grade", "Its grade; empty if it has none", "TEXT"),
        Field("exit_ack", "The last `exit` that is on record"),
        Field("job_ack", "The last `job` that was dealt with"),
        Field("job_refused", "1 if that one was refused"),
        Field("product", "The current job's product; 0 if it is not in `plc.products`"),
    ),
)


def _pose(name: str) -> list[Field]:
    axes = [Field(f"{name}_{axis}", "In 0.1 mm, in the `line` frame", "DINT") for axis in "xyz"]
    return [*axes, Field(f"{name}_yaw", "In 0.01°, from x towards y", "DINT")]


PLACING = Handshake(
    Block(
        Field("heartbeat", "Changes at least twice a second"),
        Field("ready", "1 while the robot can take a job"),
        Field("job", "The last `job` that it has taken up; 0 after a restart"),
        Field("state", "Of that job: 1 busy, 2 carrying, 3 done, 4 refused, 5 no grip, 6 fault"),
        Field("holding", "1 while a slab is in the gripper"),
        Field("fault", "The robot's own code for a fault or a refusal"),
    ),
    Block(
        Field("heartbeat", "Changes about once a second, and more often during a job"),
        Field("job", "A new sequence number for each slab, until it is taken up; else 0"),
        Field("cancel", "The number of a job to stop, keeping hold of the slab"),
        Field("reset", "Changes at each operator's reset"),
        *(Field(side, "Of the slab, in 0.1 mm") for side in ("length", "width", "thickness")),
        Field("mass", "In 0.1 kg"),
        *_pose("pick"),
        *_pose("place"),
        Field("slab_id", "Our ID for it", "TEXT"),
    ),
)


def describe(handshake: Handshake, protocol: str) -> Iterator[tuple[str, Field]]:
    """Each field with its place over `modbus` or `opcua`."""
    for block, node, base in (
        (handshake.incoming, INCOMING_NODE, 0),
        (handshake.outgoing, OUTGOING_NODE, OUTGOING_REGISTER),
    ):
        for words, field in block.places():
            ends = sorted({words[0], words[-1]})
            if protocol == "modbus":
                yield "register " + "-".join(str(base + end) for end in ends), field
            else:
                yield f"ns=2;s={node}[{':'.join(map(str, ends))}]", field
