"""Every topic of the line, with its quality of service. Names are relative to the namespace."""

from dataclasses import dataclass

from rclpy.qos import DurabilityPolicy, QoSProfile

from marble_line.wire.topics import EVENT_DEPTH, ROUTES, Route

#: All are reliable: each picture is a slab, and large best-effort messages never arrive.
EVENTS = QoSProfile(depth=EVENT_DEPTH)


@dataclass(frozen=True)
class Topic:
    """A topic's name, and the quality of service that we ask for and offer on it."""

    name: str
    qos: QoSProfile  # of our subscribers
    offered: QoSProfile


def _topic(route: Route) -> Topic:
    """Our own nodes never ask for what is `kept`: a restarted one must not hear old slabs."""
    live = QoSProfile(depth=route.depth)
    stored = QoSProfile(depth=route.depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    heard = stored if route.latched else live
    return Topic(route.name, heard, stored if route.kept else heard)


TOPICS = {kind: _topic(route) for kind, route in ROUTES.items()}

OPERATE = "line/operate"

# A simulation gives its answers under this name, so that they never reach a real line.
SIM_OPERATE = "sim/operate"

SIM_TICK = "sim/tick"
SIM_ACK = "sim/ack"


def sim_call(world: str, device: str) -> str:
    """A service for each device, since every client of a service is woken by all of its replies.

    And for each world, or one that is started by mistake would answer a running line's calls.
    """
    return f"sim/{world}/{device}"
