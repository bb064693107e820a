import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

# A shell's background jobs ignore Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


#: `make quick` leaves out these files, the tests that use these fixtures, and any marked `slow`.
SLOW_FILES = {
    *("promise", "scenarios", "browser", "training_manager", "train", "model", "kernel_classifier"),
    *("garbled_input", "mutants", "replay", "calibrator", "cracks", "finder", "frame_processor"),
    *("browser_jobs", "migration", "genicam", "opcua", "feed", "plc_plant", "function_block"),
}
SLOW_FIXTURES = {"real_data", "marble_line", "ros_domain", "synthetic_model", "bench"}


def pytest_collection_modifyitems(items):
    for item in items:
        uses = set(getattr(item, "fixturenames", ()))
        if item.path.stem.removeprefix("test_") in SLOW_FILES or uses & SLOW_FIXTURES:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public marble photos."""
    folder = os.environ.get("MARBLE_LINE_DATA")
    if not folder:
        pytest.skip("set MARBLE_LINE_DATA to the folder of public marble photos")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def marble_line():
    """Run the command line as a user does."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "marble_line", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture
def ros_domain(monkeypatch):
    """A DDS domain of the test's own, for this process and those that it starts."""
    from support.graphs import new_domain

    monkeypatch.setenv("ROS_DOMAIN_ID", str(new_domain()))


@pytest.fixture
def observer(ros_domain):
    """A node in the test's process. `observer.until(condition)` spins it."""
    import rclpy
    from support.graphs import wait_until

    from marble_line.ros.runtime import ros_context

    with ros_context():
        node = rclpy.create_node("observer")
        executor = rclpy.executors.SingleThreadedExecutor()
        executor.add_node(node)
        node.until = lambda condition: wait_until(
            condition, meanwhile=lambda: executor.spin_once(0.05)
        )
        yield node
        executor.shutdown()
        node.destroy_node()


@pytest.fixture(scope="session")
def synthetic_model(tmp_path_factory):
    """The model that `sim` teaches itself."""
    from marble_line.sim.prepare import SimOptions, prepare

    settings, _ = prepare(SimOptions(tmp_path_factory.mktemp("taught")))
    return Path(settings.classifier.model)


@pytest.fixture
def bench(tmp_path):
    """The simulated world on the wall clock, for drivers to be wired to."""
    from support.bench import Bench

    with closing(Bench(tmp_path)) as bench:
        yield bench


@pytest.fixture
def stack(bench, ros_domain):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def build(bench, stack):
    """Wire a back end to its emulator, and wait until it is ready."""
    from support import rigs

    return lambda name, **changes: rigs.build(name, bench, stack, **changes)


@pytest.fixture
def rig(request, build):
    return build(request.param)
