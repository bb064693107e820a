"""Modbus devices in the simulated world. They share no code or constants with the drivers."""

import struct

from support.bench import Emulator

FULL_SPEED = 0.5  # m/s at 50 Hz or 10 V
METRES_PER_COUNT = 0.0005


def with_crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return frame + struct.pack("<H", crc)


class Unit(Emulator):
    """Unit 1. Every request that it knows is eight bytes over RTU and twelve over TCP."""

    most_registers = 125

    def __init__(self, bench, wire):
        super().__init__(bench)
        self.rtu = wire == "serial"
        self.coils, self.inputs, self.registers, self.input_registers = {}, {}, {}, {}
        self.writes = []
        self.heard = None

    def refresh(self):
        """Bring the tables up to date before a request."""

    def written(self, address, value):
        """Act on a write to a register or a coil."""

    def receive(self):
        size = 8 if self.rtu else 12
        while len(self.input) >= size:
            frame, self.input = self.input[:size], self.input[size:]
            if self.rtu and frame[0] == 1 and frame == with_crc(frame[:6]):
                self.output += with_crc(b"\1" + self.answer(frame[1:6]))
            elif not self.rtu and frame[6] == 1:
                reply = self.answer(frame[7:])
                self.output += frame[:4] + struct.pack(">HB", len(reply) + 1, 1) + reply

    def answer(self, request):
        function, address, value = struct.unpack(">BHH", request)
        self.heard = self.world.now
        self.refresh()
        tables = (self.coils, self.inputs, self.registers, self.input_registers)
        table = tables[{5: 0, 6: 2}.get(function, function - 1)]
        addresses = range(address, address + (value if function < 5 else 1))
        if not all(each in table for each in addresses):
            return bytes([function | 0x80, 2])
        if len(addresses) > self.most_registers:
            return bytes([function | 0x80, 3])
        if function >= 5:
            table[address] = value
            self.writes.append((address, value))
            self.written(address, value)
            return request
        values = [table[each] for each in addresses]
        if function < 3:
            data = sum(bit << at for at, bit in enumerate(values)).to_bytes(
                (value + 7) // 8, "little"
            )
        else:
            data = struct.pack(f">{value}H", *values)
        return bytes([function, len(data)]) + data


class IoModule(Unit):
    """Eyes on inputs 0 and 1, the safety relay on 2; the count at 0 and 1, pulses at 10 and 11."""

    offset = 2**32 - 40  # so that every run crosses the counter's wrap

    def __init__(self, bench, wire):
        super().__init__(bench, wire)
        self.pulses = [0, 0]

    def refresh(self):
        reading = self.bench.sim["sensors"].read()
        for change in reading.changes:
            self.pulses[change.eye] += change.blocked
        high, low = divmod(
            (round(reading.position / METRES_PER_COUNT) + self.offset) % 2**32, 2**16
        )
        self.inputs = dict(enumerate([*reading.blocked, not reading.emergency_stop]))
        self.input_registers = {0: low, 1: high, 10: self.pulses[0], 11: self.pulses[1]}


class Inverter(Unit):
    """Runs on for ever unless its own link timeout is set."""

    timed_out = False

    @property
    def tripped(self):
        return self.timed_out or self.world.tripped

    def tick(self, seconds):
        if self.heard and 0 < self.link_timeout() < self.world.now - self.heard:
            self.timed_out = True
        self.world.drive(0 if self.tripped else self.share() * FULL_SPEED)

    def clear(self):
        self.timed_out = False
        self.bench.sim["drive"].reset()


class ToshibaS11(Inverter):
    most_registers = 1

    def __init__(self, bench, wire):
        super().__init__(bench, wire)
        self.registers = {0xFA00: 0, 0xFA01: 0, 0x803: 1}

    def link_timeout(self):
        return self.registers[0x803]

    def share(self):
        return self.registers[0xFA01] / 5000 if self.registers[0xFA00] == 0xC400 else 0

    def refresh(self):
        self.registers[0xFD00] = round(self.world.speed / FULL_SPEED * 5000)
        self.registers[0xFD01] = self.tripped << 1 | bool(self.world.speed) << 10
        self.registers[0xFC90] = 0x18 if self.timed_out else 0x0E * self.tripped

    def written(self, address, value):
        if address == 0xFA00 and value & 0xA000 == 0xA000:
            self.clear()


class ToshibaS15(ToshibaS11):
    def __init__(self, bench, wire):
        super().__init__(bench, wire)
        self.registers |= {0x803: 10, 0x804: 2, 0x808: 0}

    def link_timeout(self):
        return self.registers[0x803] / 10 if self.registers[0x804] else 0


class Abb(Inverter):
    inhibited = True  # at power-up and after a fault, until it sees OFF1

    def __init__(self, bench, wire):
        super().__init__(bench, wire)
        self.remote = True
        self.registers = {0: 0, 1: 0, 1104: 500, 3017: 1, 3018: 10, 9903: 3}

    def link_timeout(self):
        return self.registers[3018] / 10 if self.registers[3017] == 1 else 0

    def share(self):
        return self.registers[1] / 20000 if self.registers[0] == 0x47F and not self.inhibited else 0

    def refresh(self):
        self.inhibited |= self.tripped
        state = 1 << 3 if self.tripped else 1 << 6 if self.inhibited else 7 if self.share() else 1
        self.registers[3] = state | self.remote << 9
        self.registers[102] = round(self.world.speed / FULL_SPEED * 500)
        self.registers[400] = 28 if self.timed_out else 9

    def written(self, address, value):
        if address == 0 and value & 0x80:
            self.clear()
        elif address == 0 and value & 0x407 == 0x406 and not self.tripped:
            self.inhibited = False


class OutputModule(Inverter):
    def __init__(self, bench, wire):
        super().__init__(bench, wire)
        self.registers = {32: 0, 96: 0, 192: 0, 488: 10}
        self.coils = {260: True, 269: False}

    def link_timeout(self):
        return self.registers[488] / 10 * self.coils[260]

    def share(self):
        return self.registers[32] / 10_000

    def answer(self, request):
        reply = super().answer(request)
        return b"\x86\x04" if request[0] == 6 and self.tripped else reply

    def refresh(self):
        self.coils[269] = self.tripped
        if self.tripped:
            self.registers[32] = self.registers[96]

    def written(self, address, value):
        if address == 269:
            self.clear()


class GateModule(Unit):
    """Two gates on coils 4 and 5, and their lanes' full sensors on inputs 8 and 9."""

    def __init__(self, bench, wire):
        super().__init__(bench, wire)
        self.coils = {4: False, 5: False}

    def refresh(self):
        self.inputs = {8: False, 9: False} | dict(enumerate(self.bench.sim["gates"].full(), 8))

    def written(self, address, value):
        self.coils[address] = value == 0xFF00
        self.world.gates[address - 4].switch(self.coils[address], self.world.now)
