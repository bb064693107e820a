"""One node in a process of its own: `python -m marble_line.ros NODE [--ros-args ...]`.

A number after `palletizer` says which of several robots it serves.
"""

import faulthandler
import os
import signal
import sys


def main() -> None:
    """Run the node that the first argument names, until it is interrupted."""
    if sys.argv[1] == "classifier":
        os.nice(10)  # grading fills every core, and the gates must still fire on time

    # Until the node is up there is nothing to tidy, so a signal simply ends the process. An
    # exception would not do: one raised in a library's finalizer or guarded import is swallowed.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))

    from marble_line.common.errors import exit_on_error
    from marble_line.line.outlets import numbered
    from marble_line.ros.runtime import LONGEST_SHUTDOWN, run

    name, robot = sys.argv[1], "".join(sys.argv[2:3])
    with exit_on_error():
        run([numbered(name, int(robot)) if robot.isdecimal() else name], {}, sys.argv[1:])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    faulthandler.dump_traceback_later(LONGEST_SHUTDOWN, exit=True)  # Python waits for its threads


main()
