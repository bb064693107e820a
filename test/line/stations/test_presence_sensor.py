from marble_line.devices.protocols import DeviceError, Reading
from marble_line.line.messages import BeltState, Edge
from marble_line.line.settings import LineSettings
from marble_line.line.stations.presence_sensor import DebouncedEye, PresenceSensor


def edges(*sights):
    eye = DebouncedEye(0, blocked=False, debounce=0.01)
    return [edge for sight in sights for edge in eye.see(*sight)]


def test_an_edge_is_reported_where_it_last_began():
    bouncing = [(True, 1.000, 0), (False, 1.002, 0), (True, 1.004, 0), (True, 1.02, 0)]
    assert edges(*bouncing) == [Edge(0, True, 1.004)]


def test_a_speck_is_no_slab():
    assert edges((True, 1.0, 0), (False, 1.005, 0), (False, 1.1, 0)) == []


def test_a_change_on_a_stopped_belt_counts_in_time():
    assert edges((True, 1.0, 0), (True, 1.0, 0.2)) == []
    assert edges((True, 1.0, 0), (True, 1.0, 0.6)) == [Edge(0, True, 1.0)]


def test_a_dead_link_is_never_reported_as_clear_and_starts_a_new_epoch():
    class Flaky:
        dead = False

        def read(self):
            if self.dead:
                raise DeviceError("no answer")
            return Reading(0.0, (True, False), False)

    sensors = Flaky()
    station = PresenceSensor(LineSettings(), sensors, "boot")

    def belt_at(now):
        return [each for each in station.step(now, []) if isinstance(each, BeltState)]

    (before,) = belt_at(1)
    sensors.dead = True
    assert belt_at(2) == []
    assert station.problem == "no answer"
    sensors.dead = False
    (after,) = belt_at(3)
    assert after.epoch != before.epoch
