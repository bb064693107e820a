import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.graphs import needs_ros

from marble_line.common.scratch import (
    SEGMENT_BYTES,
    SHARED_MEMORY,
    reclaim_shared_memory,
    scratch_folder,
)

HOLDS_A_FOLDER = """
from marble_line.common.scratch import scratch_folder
with scratch_folder() as folder:
    print(folder, flush=True)
    input()
"""
HOLDS_A_NODE = """
import rclpy
from marble_line.ros.runtime import ros_context
with ros_context():
    node = rclpy.create_node("doomed")
    print(flush=True)
    input()
"""


def started(program):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", program], text=True, **pipes)
    return process, process.stdout.readline().strip()


def test_only_a_dead_processs_folder_is_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (kept := tmp_path / "marble-line-results").mkdir()
    process, folder = started(HOLDS_A_FOLDER)
    with process:
        with scratch_folder():
            assert Path(folder).exists()
        process.kill()
    with scratch_folder():
        assert not Path(folder).exists()
    assert list(tmp_path.iterdir()) == [kept]


@needs_ros
@pytest.mark.usefixtures("ros_domain")
def test_only_a_dead_processs_shared_memory_is_removed():
    process, _ = started(HOLDS_A_NODE)
    with process:
        maps = Path(f"/proc/{process.pid}/maps").read_text().split()
        mapped = {Path(word) for word in maps if word.startswith(f"{SHARED_MEMORY}/")}
        (segment,) = (
            path for path in mapped if path.exists() and path.stat().st_size >= SEGMENT_BYTES
        )
        reclaim_shared_memory()
        assert segment.exists()
        process.kill()
    assert segment.exists()
    reclaim_shared_memory()
    assert not segment.exists()
