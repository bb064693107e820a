"""A test bench: the simulated world on the wall's clock, behind sockets and pseudo-terminals."""

import os
import pty
import random
import select
import socket
import threading
import time
import tty
from collections import deque
from contextlib import suppress

from marble_line.bringup.settings import Settings
from marble_line.devices.protocols import DeviceError
from marble_line.sim.planning.plan import Plan
from marble_line.sim.planning.scenario import Fault, Scenario
from marble_line.sim.shift import Shift
from marble_line.sim.world.slab import ActiveFault, SimSlab
from marble_line.sim.world.supply import plain

TICK = 0.01
SLOW_BELT = {"speed": 0.25}  # which leaves a busy computer time to keep up with the wall clock
QUICK_GANTRY = {"speed": 5, "acceleration": 30}


def until(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(TICK)
    return value


def problem(call):
    """The message of the DeviceError that `call()` raises, or ''."""
    try:
        call()
    except DeviceError as error:
        return str(error)
    return ""


def ready(device):
    until(lambda: not problem(device.check))
    return device


class Bench:
    """One thread steps the world and serves every port. Hold `lock` to touch the world."""

    def __init__(self, folder, slabs=0, **changes):
        base = {"line": {"record": str(folder / "record")}, "devices": {"robot": QUICK_GANTRY}}
        base["belt"] = SLOW_BELT
        self.settings = Settings.load().changed(base).changed(changes)
        scenario = Scenario(stone="plain", operator={"reaction": 0.2})
        self.plan = Plan(out=folder, start=time.time(), slabs=slabs, scenario=scenario)
        self.shift = Shift(self.settings, self.plan)
        self.world, self.sim = self.shift.world, self.shift.devices
        self.lock = threading.RLock()
        self.requests = deque()  # the simulated operator's
        self.machines = []  # each has a `tick(seconds)`
        self._ports = []
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def connect(self, emulator, wire):
        with self.lock:
            path = self.plan.out / f"tty{len(self._ports)}"
            port = TcpPort(emulator) if wire == "tcp" else SerialPort(emulator, path)
            self._ports = [*self._ports, port]
            self.machines.append(emulator)
        return port

    def lay(self, centre) -> SimSlab:
        """Put a slab on the belt."""
        with self.lock:
            slab = plain(self.settings.slabs.formats, 0, len(self.world.slabs) + 1)
            slab.front = centre + slab.length / 2
            self.world.slabs.append(slab)
        return slab

    def strike(self, kind):
        with self.lock:
            self.world.faults.active[kind] = [ActiveFault(Fault(kind=kind, slab=1), self.world.now)]

    def repair(self):
        with self.lock:
            self.world.faults.repair()

    def close(self):
        self._closed.set()
        self._thread.join()
        for port in self._ports:
            port.close()

    def _run(self):
        while not self._closed.is_set():
            select.select([each for port in self._ports for each in port.files()], [], [], TICK)
            with self.lock:
                if (seconds := time.time() - self.world.now) > TICK / 4:
                    if request := self.shift.step(seconds):
                        self.requests.append(request)
                    for machine in self.machines:
                        machine.tick(seconds)
                for port in self._ports:
                    port.serve()


class Emulator:
    """Hears bytes in `hear`, and says bytes by adding them to `output`."""

    def __init__(self, bench):
        self.bench, self.world = bench, bench.world
        self.input, self.output = b"", b""

    def receive(self):
        """Take what can be understood from `input`."""

    def tick(self, seconds):
        pass

    def connected(self):
        self.input, self.output = b"", b""


class Port:
    """`mishap` is one of '', 'split', 'garbled', 'silent' (both ways) and 'unplugged'."""

    def __init__(self, emulator):
        self.emulator = emulator
        self.mishap = ""
        self.delay = 0.0  # of every reply
        self._chance = random.Random(0)
        self._queue = deque()

    def serve(self):
        emulator = self.emulator
        if (data := self.read()) and self.mishap != "silent":
            emulator.input += data
            emulator.receive()
        said, emulator.output = emulator.output, b""
        if self.mishap == "garbled":
            said = bytes(
                byte if byte in b"\r\n" else self._chance.randrange(128, 256) for byte in said
            )
        if said and self.mishap != "silent":
            size = len(said) // 3 + 1 if self.mishap == "split" else len(said)
            due = time.monotonic() + self.delay
            self._queue += [(due, said[at : at + size]) for at in range(0, len(said), size)]
        if self._queue and self._queue[0][0] <= time.monotonic():  # one piece a turn
            with suppress(OSError):
                self.write(self._queue.popleft()[1])


class TcpPort(Port):
    def __init__(self, emulator):
        super().__init__(emulator)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self._client = None
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"

    def files(self):
        return [each for each in (self._listener, self._client) if each]

    def read(self):
        with suppress(BlockingIOError):
            client, _ = self._listener.accept()
            self._hang_up()
            client.setblocking(False)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._client = client
            self.emulator.connected()
        if self._client and self.mishap != "unplugged":
            try:
                if data := self._client.recv(4096):
                    return data
            except BlockingIOError:
                return b""
            except OSError:
                pass
        self._hang_up()
        return b""

    def write(self, data):
        if self._client:
            self._client.sendall(data)

    def close(self):
        self._hang_up()
        self._listener.close()

    def _hang_up(self):
        if self._client:
            self._client.close()
        self._client = None
        self._queue.clear()


class SerialPort(Port):
    """Like a USB adapter, its device file goes when it is unplugged."""

    def __init__(self, emulator, path):
        super().__init__(emulator)
        self.address, self._path, self._ends = str(path), path, ()
        self._plug_in()

    def files(self):
        return list(self._ends[:1])

    def read(self):
        if self.mishap == "unplugged":
            self.close()
            return b""
        if not self._ends:
            self._plug_in()
        with suppress(BlockingIOError):
            return os.read(self._ends[0], 4096)

    def write(self, data):
        if self._ends:
            os.write(self._ends[0], data)

    def close(self):
        self._path.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def _plug_in(self):
        self._ends = pty.openpty()
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        self._path.symlink_to(os.ttyname(self._ends[1]))
        self.emulator.connected()
