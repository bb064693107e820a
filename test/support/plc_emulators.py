"""A robot's PLC, which polls our server and works the world's gantry. It knows words by number."""

import struct
import threading
from contextlib import suppress

from marble_line.devices.protocols import Placement, Progress, Spot


class RobotPlc:
    """`mishap` is '', 'silent' or 'restart'. `state` overrides what it reports of a job."""

    def __init__(self, bench, port, protocol):
        self.bench, self.mishap, self.state, self.jobs = bench, "", None, 0
        self._port, self._protocol = port, protocol
        self._beat = self._job = self._progress = 0
        self._armed = False  # it has seen that no job is on offer, since it started
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self):
        self._closed.set()
        self._thread.join()

    def _run(self):
        while not self._closed.wait(0.02):
            with suppress(Exception):  # our server is not up yet, or has gone
                getattr(self, f"_over_{self._protocol}")()

    def _over_modbus(self):
        from pymodbus.client import ModbusTcpClient

        with ModbusTcpClient("127.0.0.1", port=self._port, timeout=2, retries=0) as client:
            self._poll(
                lambda: client.read_holding_registers(100, count=32).registers,
                lambda words: client.write_registers(0, words),
            )

    def _over_opcua(self):
        from asyncua import sync, ua

        client = sync.Client(f"opc.tcp://127.0.0.1:{self._port}")
        try:
            client.connect()
            ours, theirs = (client.get_node(ua.NodeId(name, 2)) for name in ("FromPlc", "ToPlc"))
            self._poll(
                theirs.read_value,
                lambda words: ours.write_value(words, ua.VariantType.UInt16),
            )
        finally:
            client.disconnect()

    def _poll(self, read, write):
        while not self._closed.wait(0.02):
            if self.mishap != "silent":
                words = read()
                with self.bench.lock:
                    report = self._scan(words)
                write(report)

    def _scan(self, words):
        gantry, (_, job, cancel, *_) = self.bench.sim["robot"], words
        if self.mishap == "restart":
            gantry.cancel()
            self.mishap, self._job, self._progress, self._armed = "", 0, 0, False
        self._armed |= not job
        if self._armed and job not in (0, self._job):
            numbers = struct.unpack(">8i", struct.pack(">16H", *words[8:24]))
            pick, place = (Spot(*(n / 1e4 for n in numbers[at : at + 3])) for at in (0, 4))
            gantry.failure, self._job, self._progress = "", job, 1
            self.jobs += 1
            gantry.start(Placement(pick=pick, place=place))
        if self._job and not Progress(self._progress).final:
            if cancel == self._job:
                gantry.cancel()
            self._progress = int(gantry.poll().progress)
        self._beat = self._beat % 1000 + 1
        holding = int(self.bench.world.gantry.holding is not None)
        return [self._beat, 1, self._job, self.state or self._progress, holding, 0]
