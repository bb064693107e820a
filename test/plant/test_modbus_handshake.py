"""A whole line in `plc` mode, with mbpoll as its PLC."""

import itertools
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.graphs import wait_until
from support.plants import free_port, needs
from support.shifts import offline, query, take_over

from marble_line.bringup.check import check_line
from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.common.files import CONFIG
from marble_line.devices.drivers import open_device
from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import PlcSettings

pytestmark = needs("mbpoll")


def mbpoll(port, first, *values, count=1):
    what = ["127.0.0.1", *map(str, values)] if values else ["-c", str(count), "127.0.0.1"]
    command = ["mbpoll", "-1", "-0", "-p", str(port), "-r", str(first), *what]
    done = subprocess.run(command, capture_output=True, text=True)
    words = [int(each) for each in re.findall(r"\]:\s+(\d+)", done.stdout)]
    return None if done.returncode else words


def text(words):
    return b"".join(word.to_bytes(2, "big") for word in words).rstrip(b"\0").decode()


class HandPlc:
    """Each `write` is followed by some steps of the line, and gives our words as they then are."""

    def __init__(self, folder, **scenario):
        self.line = offline(folder, 1, cell="plc-modbus", **scenario)
        self.line.shift.plc, self.ask, self._beat = None, take_over(self.line), 0
        self.port = self.line.shift.world.settings.devices.plc.server.port
        self.line.step()
        self.write(1, 0)
        self.slab = self.line.shift.world.slabs[0]
        self.slab.front = 0.55 + self.slab.length / 2

    def write(self, first, *values):
        self._beat += 1
        assert mbpoll(self.port, 0, self._beat) == mbpoll(self.port, first, *values) == []
        for _ in range(12):
            self.line.step()
        return mbpoll(self.port, 100, count=28)

    def close(self):
        for runner in self.line.runners.values():
            runner.close()


@pytest.fixture
def plc(tmp_path):
    settings = {"plc": {"products": ["nothing", "default"]}}
    with closing(HandPlc(tmp_path, settings=settings)) as plc:
        yield plc


def test_a_slab_is_announced_answered_and_reported(plc, tmp_path):
    lane = {"extra": 1, "commercial": 2, "low": 3}[plc.slab.truth]
    words = plc.write(1, 7, 2, 5, 0, 0, 0, 0, 0, 7)
    assert words[1:8] == [1, 7, 7, 7, 2, 5, lane]
    assert (text(words[8:16]), text(words[16:24])) == (plc.slab.verdict.slab_id, plc.slab.truth)
    assert plc.write(1, 0, 0, 0, 7)[4] == 0
    assert plc.write(5, 7, 2, 5, lane)[24] == 7
    on_record = query(tmp_path, "SELECT plc_slab, outlet, place, grade FROM slabs")
    assert on_record == [(2 * 65536 + 5, f"lane {lane}", "placed", plc.slab.truth)]


def test_a_slab_in_a_wrong_lane_stops_the_answers_until_a_person_has_seen_to_it(plc):
    lane = plc.write(1, 7, 0, 5, 0, 0, 0, 0, 0, 7)[7]
    assert plc.write(5, 7, 0, 5, lane % 3 + 1)[1] == 0
    assert plc.line.shift.line.alarms[0].name == "WRONG_LANE"
    assert "PLC owns the belt" in plc.ask("hold").message
    assert plc.ask("reset").success
    assert plc.write(5, 0)[1] == 1


@pytest.mark.parametrize(("product", "order"), [(0, 0), (3, 0), (1, 0), (2, 0xFFFE)])
def test_a_job_that_cannot_be_started_is_refused_and_counted(plc, product, order):
    words = plc.write(10, 1, product, order)
    assert (words[1], words[25], words[26], plc.line.shift.line.refused) == (0, 1, 1, 1)
    words = plc.write(10, 2, 2, int.from_bytes(b"A7", "big"))
    assert [words[1], *words[25:]] == [1, 2, 0, 2]
    assert plc.line.shift.line.job.order == "A7"


def test_what_is_out_of_range_or_malformed_is_refused_and_the_server_goes_on(plc):
    assert mbpoll(plc.port, 100, 1) is mbpoll(plc.port, 27, 1, 1) is mbpoll(plc.port, 60) is None
    with socket.create_connection(("127.0.0.1", plc.port)) as link:
        link.sendall(bytes(range(256)) * 9)
    assert plc.write(1, 0)[1] == 1
    assert plc.line.shift.line.refused >= 3


def server(**settings):
    return closing(open_device(PlcSettings(backend="modbus", server=settings)))


def test_only_the_listed_peers_get_in_and_beyond_loopback_some_must_be_listed():
    with pytest.raises(UsageError, match="needs `peers`"):
        server(address="0.0.0.0")
    with server(port=(port := free_port()), peers=["127.0.0.2"]) as link:
        link.check()
        assert (mbpoll(port, 0, 9), link.read()[0], link.refused) == (None, 0, 1)
        with server(port=port) as second, pytest.raises(DeviceError, match="cannot listen"):
            second.check()


def test_check_prints_the_map_and_hears_the_heartbeat():
    devices = {"plc": {"server": {"port": (port := free_port())}}}
    settings = Settings.load(CONFIG / "cells/plc-modbus.yaml").changed({"devices": devices})
    with ThreadPoolExecutor() as pool:
        checking, beats = pool.submit(lambda: list(check_line(settings, None))), itertools.count(1)
        wait_until(checking.done, meanwhile=lambda: mbpoll(port, 0, next(beats)))
    *described, outcome = (row for row in checking.result() if row[0] == "plc")
    assert outcome[1] == "ok"
    assert any(re.match(r"register 107 +UINT +result_lane", row[2]) for row in described)
