"""The tests here run the shipped launch files under upstream's launch and launch_pytest."""

from pathlib import Path

import pytest
from support.graphs import wait_until


class Exits:
    """The exit code of each launched process."""

    def __init__(self):
        self.codes = {}

    def note(self, event, context):
        self.codes[Path(event.cmd[0]).name] = event.returncode

    def wait_for(self, node):
        wait_until(lambda: node in self.codes)


@pytest.fixture
def exits():
    return Exits()
