"""The `plant` section: what the factory's other systems are offered. All is off by default."""

import os

from marble_line.common.schema import Schema, setting
from marble_line.devices.server_settings import ListenSettings, OpcUaSettings

#: The environment variable that holds the broker's password, since settings are copied into bags.
MQTT_PASSWORD = "MARBLE_LINE_MQTT_PASSWORD"


class MonitorSettings(ListenSettings):
    """The HTTP server of `/health` and `/metrics`."""

    enabled: bool = setting(
        False, "Whether to serve `/health` and `/metrics`, usually on port 9108"
    )


class ScadaSettings(OpcUaSettings):
    """The OPC UA server of the line's state, which is read only."""

    enabled: bool = setting(False, "Whether to serve the line's state, usually on port 4841")


class MqttSettings(Schema):
    """The MQTT 5 broker that gets the feed of events."""

    broker: str = setting(
        "", "The broker's host; nothing is sent if empty", pattern=r"^([\w.-]*|[\da-fA-F:]+)$"
    )
    port: int = setting(0, "Its port; 0 is 1883, or 8883 with `tls`", ge=0, le=65535)
    topic: str = setting("marble-line/events", "The events' topic", pattern=r"^[^#+$\x00-\x1f]+$")
    user: str = setting("", f"User name, whose password is `{MQTT_PASSWORD}` in the environment")
    tls: bool = setting(False, "Whether to encrypt the connection, and check who the broker is")
    authority: str = setting("", "With `tls`: the file of a certificate authority of your own")


class PlantSettings(Schema):
    """Monitoring, SCADA and the ERP's feed."""

    monitor: MonitorSettings = MonitorSettings()
    scada: ScadaSettings = ScadaSettings()
    mqtt: MqttSettings = MqttSettings()

    @property
    def is_wanted(self) -> bool:
        """Whether any of it is switched on, or systemd is waiting to hear from the line."""
        enabled = self.monitor.enabled or self.scada.enabled or self.mqtt.broker
        return bool(enabled or os.environ.get("NOTIFY_SOCKET"))
