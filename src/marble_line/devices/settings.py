"""Which back end runs each device, and how to reach it. Units are SI."""

import re
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from marble_line.common.schema import S, Schema, setting, suggest, validate
from marble_line.devices import drivers
from marble_line.devices.server_settings import ServerSettings

_SERIAL_PORT = re.compile(r"/.+|COM\d+", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"((?:[\w-]{1,63}\.)*[\w-]{1,63})(?::(\d{1,5}))?", re.ASCII)


MOST_INPUTS = 2000  # that one Modbus request reads


def _from_hex(value: Any) -> Any:
    in_hex = isinstance(value, str) and re.fullmatch(r"0x[0-9a-f]+", value, re.IGNORECASE)
    return int(value, 16) if in_hex else value


#: A Modbus address as sent on the wire, counted from 0, in decimal or as `0x1F`.
Register = Annotated[int, Field(ge=0, le=0xFFFF), BeforeValidator(_from_hex)]


def _ros_name(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ValueError(f"'{name}' is not a ROS name: use letters, digits, _ and /")
    return name


RosName = Annotated[str, AfterValidator(_ros_name)]


class DriverSettings(Schema):
    """What every section of `devices` has: the driver to use, and any options of that driver's."""

    kind: ClassVar[str]  # the section's name
    #: The back ends that need no driver. An empty one is not named yet, which only `sim` allows.
    without_driver: ClassVar[tuple[str, ...]] = ("sim",)

    backend: str
    options: dict[str, str] = setting({}, "Settings that only a driver from another package knows")

    @classmethod
    def choices(cls, name: str) -> list[str]:
        return [*cls.without_driver, *drivers.driver_names(cls.kind)] if name == "backend" else []

    @property
    def speaks_ros(self) -> bool:
        """Whether the driver needs a ROS node."""
        return self.has_driver and drivers.speaks_ros(self.kind, self.backend)

    @property
    def has_driver(self) -> bool:
        """Whether this is a real device: neither simulated, absent nor left out."""
        return self.backend not in ("", *self.without_driver)

    def read_options(self, schema: type[S]) -> S:
        """Check `options` against a driver's own schema. Raises `UsageError` with the key."""
        return validate(schema, self.options, f"devices.{self.kind}.options")

    @field_validator("backend")
    @classmethod
    def _is_installed(cls, backend: str) -> str:
        ours = backend in ("", *cls.without_driver) or drivers.is_shipped(cls.kind, backend)
        if not (ours or backend in (known := cls.choices("backend"))):
            raise ValueError(f"no back end is called '{backend}'; {suggest(backend, known)}")
        return backend


class LinkSettings(DriverSettings):
    """A device on a TCP socket or a serial port."""

    address: str = setting("", "`host`, `host:port`, or a serial port such as `/dev/ttyUSB0`")
    baud: int = setting(115_200, "Speed of a serial port", "bit/s", ge=1200, le=4_000_000)
    parity: Literal["none", "even", "odd"] = setting("none", "Parity of a serial port")
    timeout: float = setting(0.3, "Longest wait for an answer", "s", ge=0.02, le=0.5)

    @property
    def is_wired(self) -> bool:
        """Whether the driver is one of ours that talks to `address`."""
        return self.backend in drivers.DIRECT[self.kind].shipped

    @property
    def is_serial(self) -> bool:
        """Whether `address` is a serial port, and not a host."""
        return bool(_SERIAL_PORT.fullmatch(self.address))

    def host_and_port(self, usual_port: int) -> tuple[str, int]:
        """Split a TCP `address`. `usual_port` is the protocol's, for an address without one."""
        host, _, port = self.address.partition(":")
        return host, int(port or usual_port)

    @field_validator("address")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        host = _HOST_AND_PORT.fullmatch(address)
        if address and not (
            _SERIAL_PORT.fullmatch(address) or (host and 0 < int(host[2] or 1) < 65536)
        ):
            raise ValueError(f"'{address}' is not host, host:port, or a port such as /dev/ttyUSB0")
        return address

    @model_validator(mode="after")
    def _has_an_address(self) -> "LinkSettings":
        if not self.address and self.is_wired:
            raise ValueError(f"the {self.backend} back end needs an address")
        if self.address and not self.backend:
            raise ValueError("it has an address but no backend; name one")
        return self


class ModbusSettings(LinkSettings):
    """A device on Modbus TCP or RTU."""

    baud: int = setting(19_200, "Speed of a serial port", "bit/s", ge=1200, le=4_000_000)
    parity: Literal["none", "even", "odd"] = setting("even", "Parity of a serial port")
    unit: int = setting(1, "Modbus unit number", ge=1, le=255)


class SensorSettings(ModbusSettings):
    """The photo-eyes, the encoder and the emergency stop."""

    kind = "sensors"

    backend: str = setting("", "A Modbus I/O module, or ROS topics")
    eye_inputs: tuple[Register, ...] = setting(
        (0, 1), "modbus: discrete input of each eye, in the manual's order", min_length=2
    )
    eyes_blocked_when: Literal["on", "off"] = setting("on", "modbus: an eye's input under a slab")
    safe_input: Register = setting(2, "modbus: discrete input that an emergency stop turns off")
    edge_counters: tuple[Register, ...] = setting(
        (), "modbus: input register that counts each eye's pulses, if there is one"
    )
    metres_per_count: float = setting(
        0.0, "Belt travel per count of the encoder; 0 without one", "m", ge=-1, le=1
    )
    encoder_register: Register = setting(0, "modbus: first of the encoder's two input registers")
    first_word: Literal["low", "high"] = setting("low", "modbus: which half of the count is first")
    topics: RosName = setting(
        "io", "ros: namespace of the eyes' topics, and of `emergency_stop` and `encoder`"
    )
    eye_topics: tuple[RosName, ...] = setting(
        ("first_eye", "second_eye"), "ros: topic of each eye, in the manual's order", min_length=2
    )

    @model_validator(mode="after")
    def _inputs_differ(self) -> "SensorSettings":
        inputs = {*self.eye_inputs, self.safe_input}
        too_far = max(inputs) - min(inputs) >= MOST_INPUTS
        if len(inputs) <= len(self.eye_inputs) or too_far:
            raise ValueError("eye_inputs and safe_input must be different inputs near each other")
        if len(self.edge_counters) > len(self.eye_inputs):
            raise ValueError("edge_counters lists more registers than there are eyes")
        if len({*self.eye_topics}) < len(self.eye_topics):
            raise ValueError("eye_topics names one topic twice")
        return self


class DriveSettings(ModbusSettings):
    """The belt's drive."""

    kind = "drive"
    without_driver = ("sim", "none")

    backend: str = setting(
        "",
        "A Toshiba VF or ABB ACS drive, or an analogue output module, all over Modbus; "
        "`none` if the plant drives the belt",
    )
    full_speed: float = setting(0.5, "Belt speed at the full reference", "m/s", gt=0, le=10)
    full_frequency: float = setting(50.0, "toshiba: the full reference", "Hz", gt=0, le=500)
    link_timeout: float = setting(
        2.0, "Longest link timeout that the device may be set to", "s", ge=0.2, le=10
    )
    output_register: Register = setting(32, "analogue: holding register of the output")
    full_output: Register = setting(10_000, "analogue: its value at the full reference", gt=0)


class CameraSettings(DriverSettings):
    """How frames are taken from the camera."""

    kind = "camera"

    backend: str = setting(
        "", "A ROS image topic, an OpenCV capture, or a Basler or GenICam camera"
    )
    timeout: float = setting(1.0, "Longest wait for a frame", "s", ge=0.05, le=1.25)
    topic: RosName = setting(
        "camera/image_raw",
        "ros: the `Image` topic, or the `CompressedImage` one if it ends in `/compressed`",
    )
    info_topic: RosName | Literal["", "none"] = setting(
        "",
        "ros: the lens's `CameraInfo` topic, or `none`. If empty, `camera_info` beside `topic`, "
        "unless that names a rectified image",
    )
    reliable: bool = setting(True, "ros: false if the camera's driver publishes best effort")
    bits: int = setting(
        0,
        "ros: how many bits of a 16-bit pixel the camera fills; 0 if the pixels show it",
        ge=0,
        le=16,
    )
    source: str = setting("0", "opencv: a camera's number, device file or stream address")
    latency: float = setting(
        0.1,
        "ros, opencv, genicam: longest time from an exposure to its stamp or arrival",
        "s",
        ge=0,
        le=1,
    )
    serial_number: str = setting("", "basler, genicam: which camera, if there are several")
    exposure: float = setting(0.001, "basler, genicam: exposure time", "s", gt=0, le=0.1)
    address: str = setting("", "genicam: a GigE camera's IP address, so that none is searched for")
    trigger: str = setting(
        "Software", "genicam: the trigger's source, such as `Line1` for a wire", min_length=1
    )
    pixel_format: str = setting("", "genicam: such as `BayerRG8`; the camera's own if empty")

    @field_validator("bits")
    @classmethod
    def _is_a_depth(cls, bits: int) -> int:
        if 0 < bits < 8:
            raise ValueError("must be from 8 to 16, or 0")
        return bits

    @property
    def is_free_running(self) -> bool:
        """Whether frames are taken from a stream, so that `latency` delays each picture."""
        return self.backend in ("ros", "opencv")


class PrinterSettings(LinkSettings):
    """The label printer."""

    kind = "printer"
    without_driver = ("sim", "none")

    backend: str = setting("", "A ZPL printer, or `none` to route by tracking alone")
    dpi: int = setting(203, "Resolution of the print head", "dots/inch", ge=150, le=600)
    label_width: float = setting(0.1, "Width of a label", "m", ge=0.04, le=0.22)
    label_height: float = setting(0.05, "Height of a label", "m", ge=0.02, le=0.3)


class DeskPrinterSettings(PrinterSettings):
    """A second label printer, for the labels that people stick on pallets and on moved slabs."""

    kind = "desk_printer"

    backend: str = setting("none", "A ZPL printer, or `none` to print such labels from the page")


class ScannerSettings(LinkSettings):
    """The barcode reader."""

    kind = "scanner"
    without_driver = ("sim", "none")

    backend: str = setting("", "A scanner that sends a line of text for each read, or `none`")
    trigger: str = setting("LON", "Command that starts a read", min_length=1)
    release: str = setting("LOFF", "Command that ends it, if one is needed")
    terminator: Literal["CR", "LF", "CRLF"] = setting("CR", "What ends each command")
    no_read: str = setting("ERROR", "What the scanner sends when it sees no barcode")


class RobotSettings(LinkSettings):
    """The palletizing robot."""

    kind = "robot"

    backend: str = setting(
        "",
        "A GRBL or ros2_control gantry, or any robot behind the `PlaceSlab` action or behind a PLC",
    )
    speed: float = setting(1.5, "Top speed of a gantry", "m/s", gt=0, le=5)
    acceleration: float = setting(3.0, "Acceleration of a gantry", "m/s²", gt=0, le=30)
    origin: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), "x, y and z of a gantry's suction face when its axes read zero", "m"
    )
    travel_height: float = setting(
        1.0, "Height above the floor up to which a gantry's suction face travels", "m", gt=0, le=5
    )
    lift: Literal["full", "least"] = setting(
        "full",
        "Whether a gantry always rises to `travel_height`, or only clears what is in its way",
    )
    waiting_height: float = setting(
        0.04, "With `least`: height above the belt at which the gripper waits", "m", gt=0, le=1
    )
    obstacles: tuple[tuple[float, float, float, float, float], ...] = setting(
        (),
        "With `least`: x, y, length, width and top of all that it must clear but belt and stacks",
        "m",
    )
    turns: bool = setting(False, "Whether a gantry has a fourth axis, which turns the slab")
    grip_time: float = setting(1.0, "Longest wait for the vacuum to rise or fall", "s", gt=0, le=10)
    dwell: float = setting(
        0.15, "Time for which a gantry rides on a moving slab before it lifts", "s", ge=0.1, le=2
    )
    cycle_time: float = setting(
        4.0,
        "action, modbus, opcua: usual time of a placement, for `check` and the OEE",
        "s",
        gt=0,
        le=600,
    )
    namespace: RosName | Literal[""] = setting(
        "", "trajectory, action: what goes before its topics, to tell several robots apart"
    )
    controller: RosName = setting(
        "gantry_controller", "trajectory: name of the joint trajectory controller"
    )
    joints: tuple[str, str, str, str] = setting(
        ("axis_x", "axis_y", "axis_z", "axis_yaw"), "trajectory: the joints; the last if it `turns`"
    )
    action: RosName = setting("place_slab", "action: the action's name")
    server: ServerSettings = ServerSettings()

    @property
    def is_behind_plc(self) -> bool:
        """Whether its PLC connects to our `server`."""
        return self.backend in ("modbus", "opcua")

    @property
    def is_wired(self) -> bool:
        return super().is_wired and not self.is_behind_plc

    @property
    def is_gantry(self) -> bool:
        """Whether we plan the robot's moves, so that `travel_height` and `turns` apply."""
        return self.backend in ("gcode", "trajectory")

    @property
    def is_planned_here(self) -> bool:
        """Whether it is such a gantry, or the simulated one."""
        return self.is_gantry or self.backend == "sim"

    def topic(self, name: str) -> str:
        """A ROS name of this robot's, within its `namespace` unless it is absolute."""
        return f"{self.namespace}/{name}" if self.namespace and name[0] != "/" else name


class GateDeviceSettings(ModbusSettings):
    """The outputs that switch the gates, and the sensors that say when a lane is full."""

    kind = "gates"

    backend: str = setting("", "A Modbus I/O module, or ROS topics; needed if `gates` lists any")
    outputs: tuple[Register, ...] = setting((), "modbus: the coil that opens each gate")
    full_inputs: tuple[Register, ...] = setting(
        (), "modbus: discrete input of each lane's full sensor, if the lanes have them"
    )
    full_when: Literal["on", "off"] = setting("on", "modbus: that input when its lane is full")
    topics: tuple[RosName, ...] = setting((), "ros: namespace of each gate's `open` and `full`")
    reports_full: bool = setting(True, "ros: false if the lanes have no full sensors")

    @model_validator(mode="after")
    def _signals_differ(self) -> "GateDeviceSettings":
        for name in ("outputs", "full_inputs", "topics"):
            if len({*getattr(self, name)}) < len(getattr(self, name)):
                raise ValueError(f"{name} lists the same one for two gates")
        inputs = self.full_inputs
        if inputs and (
            len(inputs) != len(self.outputs) or max(inputs) - min(inputs) >= MOST_INPUTS
        ):
            raise ValueError("full_inputs needs an input for each output, near each other")
        return self


class PlcSettings(DriverSettings):
    """The link to the PLC that leads the line. A simulation uses it too, on loopback."""

    kind = "plc"
    without_driver = ()

    backend: str = setting("", "The protocol of our server; needed in `plc` mode")
    server: ServerSettings = ServerSettings()


class DeviceSettings(Schema):
    """The `devices` section, with one part for each device."""

    sensors: SensorSettings = SensorSettings()
    drive: DriveSettings = DriveSettings()
    camera: CameraSettings = CameraSettings()
    printer: PrinterSettings = PrinterSettings()
    scanner: ScannerSettings = ScannerSettings()
    robot: RobotSettings = RobotSettings()
    gates: GateDeviceSettings = GateDeviceSettings()
    desk_printer: DeskPrinterSettings = DeskPrinterSettings()
    plc: PlcSettings = PlcSettings()
