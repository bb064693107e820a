import pytest
from support.bench import problem, until
from support.rigs import JOB, PICK, follow

from marble_line.devices.protocols import Progress


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"mishap": "restart"}, "restarted during the placement"),
        ({"mishap": "silent"}, "nothing is heard"),
        ({"state": 77}, "state 77"),
        ({"state": int(Progress.REFUSED)}, "refused"),
    ],
)
def test_an_unclear_end_is_left_to_a_person_and_the_job_is_never_done_again(build, change, reason):
    rig = build("plc-modbus")
    rig.bench.lay(PICK)
    rig.device.start(JOB)
    follow(rig.device, Progress.CARRYING)
    vars(rig.emulator).update(change)
    status = follow(rig.device)
    assert (status.progress, reason in status.reason) == (Progress.FAILED, True)
    rig.emulator.mishap = ""
    until(lambda: "gripper" in problem(rig.device.check))
    assert rig.emulator.jobs == 1
