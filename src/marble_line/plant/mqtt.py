"""Delivers the record's feed to an MQTT broker, at least once and in order."""

import json
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from marble_line.bringup.plant_settings import MQTT_PASSWORD, MqttSettings
from marble_line.common.errors import MarbleLineError
from marble_line.common.files import write_atomically
from marble_line.records import feed
from marble_line.records.database import DATABASE, reading

#: The file in the record's folder that says how far a broker has taken the feed.
CURSOR = "feed-cursor.json"
CURSOR_VERSION = 1

BATCH = 200  # events that are sent between two writes of the cursor
LOOK_EVERY = 0.2  # s
RETRY_EVERY = 2.0  # s
TIMEOUT = 10.0  # s for the broker to answer


class BrokerError(MarbleLineError):
    """The broker cannot be reached, or does not take the events."""


class FeedPublisher:
    """Reads the record on a thread of its own, so that no broker can slow the line.

    Each event is sent only once the broker has acknowledged the one before. The record is the
    queue, so an outage of any length loses nothing.
    """

    def __init__(self, settings: MqttSettings, record: Path) -> None:
        from paho.mqtt import client

        self._paho: Any = client
        self._settings, self._record = settings, record
        self._port = settings.port or (8883 if settings.tls else 1883)
        self._target = f"{settings.broker}:{self._port}/{settings.topic}"
        self.delivered = self._stored_cursor()  # the number of the last event that the broker has
        self.problem = ""
        self._answers: list[Any] = []  # the broker's reason codes, which are yet to be looked at
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name="feed", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop sending. What is left is sent after the next start."""
        self._closed.set()
        self._thread.join(TIMEOUT)

    def _stored_cursor(self) -> int:
        """Without a sound cursor for this broker and topic, all is sent from the start."""
        try:
            cursor = json.loads((self._record / CURSOR).read_bytes())
            return int(cursor["delivered"]) if cursor["target"] == self._target else 0
        except (OSError, ValueError, KeyError, TypeError):
            return 0

    def _work(self) -> None:
        while not self._closed.is_set():
            client = self._paho.Client(
                self._paho.CallbackAPIVersion.VERSION2, protocol=self._paho.MQTTv5
            )
            try:
                self._connect(client)
                self._deliver(client)
            except (OSError, ValueError, MarbleLineError) as error:
                self.problem = f"the feed does not reach {self._settings.broker}: {error}"
            client.disconnect()
            self._closed.wait(RETRY_EVERY)

    def _connect(self, client: Any) -> None:
        settings, self._answers = self._settings, []
        if settings.user:
            client.username_pw_set(settings.user, os.environ.get(MQTT_PASSWORD))
        if settings.tls:
            client.tls_set(settings.authority or None)
        client.on_connect = client.on_publish = lambda *given: self._answers.append(given[3])
        client.connect(settings.broker, self._port)
        self._await_answer(client)

    def _deliver(self, client: Any) -> None:
        while not self._closed.is_set():
            events = self._unsent()
            for event in events:
                # A broker or an ERP must be able to tell a trial from real production.
                topic = self._settings.topic + "/simulated" * event["simulated"]
                client.publish(topic, json.dumps(event), qos=1)
                self._await_answer(client)
                self.delivered = event["sequence"]
            self.problem = ""
            if events:
                cursor = {
                    "version": CURSOR_VERSION,
                    "target": self._target,
                    "delivered": self.delivered,
                }
                write_atomically(self._record / CURSOR, json.dumps(cursor).encode())
            else:
                self._serve_until(client, lambda: False, LOOK_EVERY)

    def _unsent(self) -> list[dict[str, Any]]:
        if not (self._record / DATABASE).exists():  # the conveyor is yet to make it
            return []
        with reading(self._record) as database:
            return list(feed.events(database, self.delivered, BATCH))

    def _await_answer(self, client: Any) -> None:
        if not self._serve_until(client, lambda: bool(self._answers), TIMEOUT):
            raise BrokerError("it does not answer")
        if (answer := self._answers.pop()).is_failure:
            raise BrokerError(f"it says '{answer}'")

    def _serve_until(self, client: Any, done: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (done() or self._closed.is_set() or time.monotonic() > deadline):
            if client.loop(LOOK_EVERY) and not done():
                raise BrokerError("the connection was lost")
        return done()
