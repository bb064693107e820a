"""rqt with the shipped layout: `python -m marble_line.ros.visualization.rqt [--ros-args ...]`.

Its panels look their topics and services up once, as they open, so this waits for them first.
"""

import re
import sys
import time
from pathlib import Path

from rclpy.node import Node

from marble_line.common.files import CONFIG
from marble_line.common.scratch import scratch_folder
from marble_line.ros.client import TIMEOUT, client_node

_NAME = re.compile(r"(?<=')/(?:belt|line|slab|view)/\w+")


def layout(namespace: str) -> tuple[str, set[str]]:
    """The perspective for a line in this namespace, and the topics and services that it names."""
    shipped = (CONFIG / "line.perspective").read_text(encoding="utf-8")
    prefix = namespace.rstrip("/")
    names = {prefix + name for name in _NAME.findall(shipped)}
    return _NAME.sub(rf"{prefix}\g<0>", shipped), names


def missing_after(timeout: float, node: Node, names: set[str]) -> set[str]:
    """Wait some seconds for these topics and services, and return those that did not appear."""
    deadline = time.monotonic() + timeout
    while True:
        found = dict(node.get_topic_names_and_types() + node.get_service_names_and_types())
        if names <= found.keys() or time.monotonic() > deadline:
            return names - found.keys()
        time.sleep(0.1)


def main() -> int:
    """Open rqt, and return its exit code."""
    from rqt_gui.main import Main

    # rqt's own node joins this one's context, and so knows all that it has discovered.
    with client_node(sys.argv) as node, scratch_folder() as folder:
        perspective, names = layout(node.get_namespace())
        if missing := missing_after(TIMEOUT, node, names):
            node.get_logger().warning(
                f"found no {', '.join(sorted(missing))}; open rqt again once the line runs"
            )
        file = Path(folder, "line.perspective")
        file.write_text(perspective, encoding="utf-8")
        return Main().main(["rqt", "--perspective-file", str(file)])


if __name__ == "__main__":
    sys.exit(main())
