"""The topic of each message. Names are relative to the namespace, and every topic is reliable."""

from dataclasses import dataclass

from marble_line.line import messages

#: Deep enough that a busy reader loses nothing.
EVENT_DEPTH = 200


@dataclass(frozen=True)
class Route:
    """A topic's name, the depth of its queue, and what it keeps for late subscribers."""

    name: str
    depth: int = EVENT_DEPTH
    latched: bool = False  # the newest message is kept for whoever subscribes later
    kept: bool = False  # so are the last `depth`, but only for a subscriber that asks for them


ROUTES: dict[type, Route] = {
    messages.SlabImage: Route("slab/image", 16),
    messages.SlabGrade: Route("slab/grade", kept=True),
    messages.LineState: Route("line/state", 1, latched=True),
    messages.ModelFile: Route("line/model", 1, latched=True),
    messages.BeltState: Route("belt/state"),
    messages.DriveState: Route("belt/drive"),
    messages.GripperState: Route("gripper/state"),
    messages.GateState: Route("gates/state"),
    messages.PlcRequest: Route("plc/request"),
    messages.PlcReply: Route("plc/reply"),
    messages.StationStatus: Route("station/status"),
    messages.Command: Route("station/command"),
    messages.CommandResult: Route("station/result"),
}

#: A simulation gives its commands under this name, so that it can never move a real line that
#: shares its namespace by mistake.
SIM_COMMAND = "sim/command"


def topic_of(kind: type, simulated: bool) -> str:
    """The name of the topic that carries this kind of message, on a real or a simulated line."""
    return SIM_COMMAND if simulated and kind is messages.Command else ROUTES[kind].name
