"""The settings are copied into the record and into bags, which people pass around."""

import json
from contextlib import closing

from support.bag_files import picture
from support.shifts import query

from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.recorder import RecorderStation
from marble_line.bags.writer import BagWriter
from marble_line.bringup.assembly import StationRunner
from marble_line.bringup.settings import Settings


def test_a_streams_password_is_in_neither_the_record_nor_a_bag(tmp_path):
    settings = Settings(
        line={"record": str(tmp_path / "record")},
        recorder={"bag": str(tmp_path / "bag")},
        devices={"camera": {"backend": "opencv", "source": "rtsp://admin:sesame@127.0.0.1/live"}},
    )
    StationRunner("conveyor", settings, lambda _: None, 1.0).close()
    with closing(RecorderStation(BagWriter(settings, simulated=False))) as recorder:
        recorder.record(picture(1), 1.0)
    ((on_record,),) = query(tmp_path, "SELECT settings FROM runs")
    for copy in (on_record, LineBag(Bag(tmp_path / "bag")).settings()):
        assert json.loads(copy)["devices"]["camera"]["backend"] == "opencv"
        assert "sesame" not in copy
