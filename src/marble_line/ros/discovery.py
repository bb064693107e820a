"""How far the nodes can be found. Whoever finds the line can command it."""

import os

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
NARROWED = (
    f"The line stays on this machine, though stock ROS 2 sets {RANGE}=SUBNET. "
    "Name other machines in ROS_STATIC_PEERS."
)


def is_stock_default() -> bool:
    """Whether the range is SUBNET only because stock ROS 2's setup script sets that
    for everyone.
    """
    return "ROS_DISTRO" in os.environ and os.environ.get(RANGE) == "SUBNET"


def stay_on_this_machine_by_default() -> None:
    """Limit discovery to this machine, unless the user has chosen a range."""
    if not os.environ.get(RANGE) or is_stock_default():
        os.environ[RANGE] = "LOCALHOST"
