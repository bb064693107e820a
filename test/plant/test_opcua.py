"""Our OPC UA servers, with node-opcua as their client."""

import subprocess
from contextlib import closing

import pytest
from support.plants import free_port, needs, needs_node_opcua, node_opcua
from support.shifts import offline, played

from marble_line.common.errors import UsageError
from marble_line.devices.drivers import open_device
from marble_line.devices.settings import PlcSettings
from marble_line.plant.services import PlantServices

pytestmark = [needs_node_opcua, needs("openssl")]

WORDS = list(range(1, 29))
WRITE = {"write": "FromPlc", "value": WORDS}


def server(**settings):
    return closing(open_device(PlcSettings(backend="opcua", server=settings)))


def test_the_blocks_are_exchanged_whole_and_anything_else_is_refused(tmp_path):
    with server(port=(port := free_port())) as link:
        link.write(tuple(WORDS[::-1]))
        link.check()
        wrong = [
            WRITE | {"value": [9, 9]},
            WRITE | {"type": "String", "value": ["9"] * 28},
            WRITE | {"write": "ToPlc"},
        ]
        ((written, *refused, read),) = node_opcua(
            tmp_path, port, {"steps": [WRITE, *wrong, {"read": "ToPlc"}]}
        )
        assert (written, read, link.read()) == ("Good", WORDS[::-1], tuple(WORDS))
        assert (["Bad" in each for each in refused], link.refused) == ([True] * 3, 3)


def certificate(folder, name):
    """As the manual makes one."""
    files = {"certificate": str(folder / f"{name}.pem"), "key": str(folder / f"{name}-key.pem")}
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    command += ["-addext", "subjectAltName=URI:urn:test,IP:127.0.0.1", "-keyout", files["key"]]
    subprocess.run([*command, "-out", files["certificate"]], check=True, capture_output=True)
    return files


def test_beyond_loopback_it_needs_a_password_or_trusted_certificates(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="MARBLE_LINE_OPCUA_PASSWORD"):
        server(address="0.0.0.0")
    monkeypatch.setenv("MARBLE_LINE_OPCUA_PASSWORD", "travertine")
    ours, plc, stranger = (certificate(tmp_path, name) for name in ("ours", "plc", "stranger"))
    (trusted := tmp_path / "trusted").mkdir()
    (trusted / "plc.pem").symlink_to(plc["certificate"])
    files = {
        "certificate": ours["certificate"],
        "private_key": ours["key"],
        "trusted": str(trusted),
    }
    with server(port=(port := free_port()), **files) as link:
        link.check()
        right = {"steps": [WRITE], "password": "travertine"}
        tries = [right, right | stranger, right | plc | {"password": "marmorino"}, right | plc]
        *refused, let_in = node_opcua(tmp_path, port, *tries)
    assert ([each[:6] for each in refused], let_in) == (["error:"] * 3, ["Good"])


def test_scada_reads_the_state_counts_job_and_last_result_and_writes_nothing(tmp_path):
    line = offline(tmp_path, 5, faults=[{"kind": "no_read", "slab": 2}])
    played(line)
    scada = {"enabled": True, "port": (port := free_port())}
    settings = line.shift.world.settings.changed({"plant": {"scada": scada}})
    last = max(line.shift.plan.rows(), key=lambda row: row["number"])
    expected = {
        "Status.StateCurrent": 6,
        "Status.Ready": True,
        "Admin.ProdProcessedCount": 5,
        "Admin.ProdDefectiveCount": 1,
        "Admin.Alarm.ID": [],
        "Job.Product": "default",
        "LastResult.SlabId": last["id"],
        "LastResult.Grade": last["truth"],
    }
    steps = [{"write": "Status.StateCurrent", "type": "Int32", "value": 2}]
    with closing(PlantServices(settings, lambda: line.shift.line)) as services:
        services.update()
        steps += [{"read": name} for name in expected]
        ((written, *read),) = node_opcua(tmp_path, port, {"steps": steps})
    assert ("Bad" in written, read) == (True, list(expected.values()))
