"""Other people's programs, which the plant's interfaces are tested against."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.graphs import wait_until

#: Where `.ci/run` installs node-opcua.
NODE_MODULES = Path(__file__).parents[2] / ".venv/node/node_modules"


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not installed")


needs_node_opcua = pytest.mark.skipif(
    not (NODE_MODULES / "node-opcua-client").is_dir(), reason="`.ci/run` installs node-opcua"
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def node_opcua(folder, port, *sessions):
    """Run sessions, each a dict of options and `steps`. Gives each one's results, or its error."""
    done = subprocess.run(
        ["node", Path(__file__).with_name("opcua_client.js"), str(port), json.dumps(sessions)],
        env=os.environ | {"NODE_PATH": str(NODE_MODULES), "XDG_CONFIG_HOME": str(folder)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@contextmanager
def mosquitto(folder, port, *settings):
    """A broker that keeps its subscribers' sessions from one start to the next."""
    lines = [f"listener {port} 127.0.0.1", "persistence true", f"persistence_location {folder}/"]
    lines += [f"user {'root' if os.geteuid() == 0 else os.environ['USER']}", "allow_anonymous true"]
    (folder / "mosquitto.conf").write_text("\n".join([*lines, *settings, ""]))
    broker = subprocess.Popen(
        ["mosquitto", "-c", folder / "mosquitto.conf"], stderr=subprocess.DEVNULL
    )
    try:
        wait_until(lambda: is_listening(port))
        yield
    finally:
        broker.terminate()
        broker.wait()


def subscribed(port, *options):
    """What `mosquitto_sub` gets in a session that outlasts it, as topics and events."""
    command = ["mosquitto_sub", "-p", str(port), "-t", "marble-line/#", "-v", "-q", "1", "-c"]
    lines = subprocess.run([*command, "-i", "erp", *options], capture_output=True, text=True).stdout
    return [
        (topic, json.loads(event))
        for topic, event in (line.split(" ", 1) for line in lines.splitlines())
    ]
