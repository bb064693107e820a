"""The ERP's feed: from the record, from `export`, and through mosquitto."""

import json
import os
import socket
from collections import Counter
from contextlib import closing

import pytest
from support.graphs import Processes, needs_ros, wait_until
from support.plants import free_port, mosquitto, needs, subscribed
from support.shifts import assert_sound, offline, planned, played, query

from marble_line.bringup.assembly import stations_of
from marble_line.bringup.plant_settings import MqttSettings
from marble_line.common.schema import merged
from marble_line.plant.mqtt import FeedPublisher
from marble_line.records import feed
from marble_line.records.database import reading
from marble_line.sim.planning.scenario import Scenario

pytestmark = needs("mosquitto", "mosquitto_sub")


def events_of(folder):
    with reading(folder / "record") as database:
        return list(feed.events(database))


def test_export_has_an_event_for_every_fact(tmp_path, marble_line):
    scenario = Scenario.load("changeover").model_dump() | {"stone": "plain"}
    scenario["settings"] = merged(scenario["settings"], {"pallets": {"max_count": 3}})
    assert_sound(result := played(offline(tmp_path, **scenario)))
    record, closed = (
        tmp_path / "record",
        query(tmp_path, "SELECT id, count FROM pallets WHERE closed"),
    )
    shipped = next(
        each
        for (each,) in query(
            tmp_path, "SELECT id FROM pallets WHERE closed AND count AND destination != 'review'"
        )
    )
    assert marble_line("ship", "D 1", shipped, "--record", record).returncode == 0
    events = [
        json.loads(line) for line in marble_line("export", "--record", record).stdout.splitlines()
    ]
    assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
    assert Counter(event["kind"] for event in events) == {
        "slab": result["fed"],
        "regrade": query(tmp_path, "SELECT count(*) FROM events WHERE kind = 'review'")[0][0],
        "move": query(tmp_path, "SELECT count(*) FROM moves")[0][0],
        "pallet": len(closed),
        "correction": query(tmp_path, "SELECT count(*) FROM events WHERE kind = 'was'")[0][0],
        "shipment": 1,
    }
    pallets = [
        (each["pallet_id"], len(each["slabs"])) for each in events if each["kind"] == "pallet"
    ]
    assert sorted(pallets) == sorted(closed)
    last = marble_line("export", "--record", record, "--since", len(events) - 1).stdout
    assert json.loads(last).items() >= {"pallet_id": shipped, "delivery": "D 1"}.items()


def test_an_event_that_the_broker_refuses_is_not_skipped(tmp_path):
    played(offline(tmp_path, 3))
    (tmp_path / "rights").write_text("topic read #\n")
    settings = MqttSettings(broker="127.0.0.1", port=free_port())
    with closing(FeedPublisher(settings, tmp_path / "record")) as publisher:
        with mosquitto(tmp_path, settings.port, f"acl_file {tmp_path}/rights"):
            subscribed(settings.port, "-E")
            wait_until(lambda: "Not authorized" in publisher.problem)
        with mosquitto(tmp_path, settings.port):
            received = subscribed(settings.port, "-C", "3", "-W", "60")
    assert received == [("marble-line/events/simulated", each) for each in events_of(tmp_path)]


@needs_ros
@pytest.mark.timeout(400)
def test_a_subscriber_gets_every_event_though_broker_and_line_were_down(tmp_path, ros_domain):
    """The same run shows that systemd is told of a start, and of the conveyor's life."""
    settings, plan = planned(
        tmp_path, 16, settings={"slabs": {"formats": [{"length": 0.3, "width": 0.3}]}}
    )
    mqtt = {"broker": "127.0.0.1", "port": (port := free_port())}
    plan.save(settings.changed({"plant": {"mqtt": mqtt}}))
    systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    systemd.bind(f"\0marble-{os.getpid()}")
    systemd.settimeout(120)
    under_systemd = ("env", f"NOTIFY_SOCKET=@marble-{os.getpid()}")

    def on_record():
        return len(events_of(tmp_path)) if (tmp_path / "record/record.sqlite3").exists() else 0

    with systemd, Processes(plan.parameters) as graph:
        with mosquitto(tmp_path, port):
            subscribed(port, "-E")
            graph.start("world")
            graph.start_together("line", [*stations_of(settings), "plant"], prefix=under_systemd)
            wait_until(lambda: b"READY=1\nWATCHDOG=1" in systemd.recv(1000))
            received = subscribed(port, "-C", "3", "-W", "120")
        wait_until(lambda: on_record() >= 7)
        graph.kill("line")
        graph.start_together("line", [*stations_of(settings), "plant"], prefix=under_systemd)
        wait_until(lambda: on_record() >= 12)
        with mosquitto(tmp_path, port):
            assert graph.running["world"].wait(300) == 0
            events = events_of(tmp_path)
            wait_until(
                lambda: events[-1] in [event for _, event in received],
                meanwhile=lambda: received.extend(subscribed(port, "-W", "1")),
            )
    assert_sound(plan.result())
    assert list({event["sequence"]: event for _, event in received}.values()) == events
    assert Counter(event["kind"] for event in events)["slab"] == 16
