"""The line's state for SCADA, as read-only OPC UA variables with PackML's tag names."""

from typing import Any

from asyncua import ua

from marble_line.bringup.plant_settings import ScadaSettings
from marble_line.devices.fieldbus.opcua_server import OpcUaServer, node_names
from marble_line.line.messages import JobState, LineState, Severity, State
from marble_line.plant.health import problem_of
from marble_line.plant.totals import Totals

PRODUCTION_MODE = 1  # PackML's number

_Type = ua.VariantType


def tags(line: LineState | None, totals: Totals) -> dict[str, ua.Variant]:
    """The value of every variable, by its dotted name."""
    job, slab = line.job if line else JobState(), totals.last_slab or {}
    listed = line.alarms if line else ()
    active = [alarm for alarm in listed if alarm.active]
    reason = next((alarm for alarm in listed if alarm.severity >= Severity.HOLD), None)
    processed = sum(totals.pieces.values())
    sound = sum(
        count for (place, _), count in totals.pieces.items() if place in ("placed", "passed")
    )
    values = {
        "Status.StateCurrent": (int(line.state if line else State.UNKNOWN), _Type.Int32),
        "Status.UnitModeCurrent": (PRODUCTION_MODE, _Type.Int32),
        "Status.CurMachSpeed": (60 * line.throughput if line else 0.0, _Type.Float),
        "Status.Ready": (not problem_of(line), _Type.Boolean),
        "Status.Simulated": (bool(line and line.simulated), _Type.Boolean),
        "Admin.ProdProcessedCount": (processed, _Type.Int32),
        "Admin.ProdDefectiveCount": (processed - sound, _Type.Int32),
        "Admin.StopReason.ID": (reason.code if reason else 0, _Type.Int32),
        "Admin.StopReason.Message": (reason.text if reason else "", _Type.String),
        "Admin.Alarm.ID": ([alarm.code for alarm in active], _Type.Int32),
        "Admin.Alarm.Message": ([f"{alarm.place}: {alarm.text}" for alarm in active], _Type.String),
        "Job.Product": (job.product, _Type.String),
        "Job.Order": (job.order, _Type.String),
        "Job.Block": (job.block, _Type.String),
        "LastResult.SlabId": (slab.get("id", ""), _Type.String),
        "LastResult.Grade": (slab.get("grade") or "", _Type.String),
        "LastResult.Confidence": (slab.get("confidence") or 0.0, _Type.Float),
        "LastResult.Destination": (slab.get("destination", ""), _Type.String),
        "LastResult.Reason": (slab.get("reason") or "", _Type.String),
    }
    return {name: ua.Variant(value, kind) for name, (value, kind) in values.items()}


class ScadaServer(OpcUaServer):
    """Each variable's node ID is its dotted name, and each part of that name is a folder."""

    usual_port = 4841

    def __init__(self, settings: ScadaSettings, values: dict[str, ua.Variant]) -> None:
        super().__init__(settings)
        self._secure(settings)
        self._values = values
        self._nodes: dict[str, Any] = {}

    def show(self, values: dict[str, ua.Variant]) -> None:
        """Set the variables, and wait until clients can read them."""
        changed = {name: each for name, each in values.items() if each != self._values[name]}
        self._values = values
        self._submit(self._write(changed)).result()

    async def _write(self, values: dict[str, ua.Variant]) -> None:
        for name, value in values.items():
            await self._server.write_attribute_value(self._nodes[name].nodeid, ua.DataValue(value))

    async def _add_nodes(self, objects: Any, namespace: int) -> None:
        self._nodes = {}

        async def node(name: str) -> Any:
            if name and name not in self._nodes:
                names, above = node_names(name, namespace), await node(name.rpartition(".")[0])
                if name in self._values:
                    self._nodes[name] = await above.add_variable_with_id(*names, self._values[name])
                else:
                    self._nodes[name] = await above.add_object_with_id(*names)
            return self._nodes.get(name, objects)

        for name in self._values:
            await node(name)
