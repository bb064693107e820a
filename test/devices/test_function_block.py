"""The shipped Structured Text, compiled by matiec, as the program of the simulated PLC."""

import ctypes
import os
import subprocess
from functools import partial
from pathlib import Path

import pytest
from support.shifts import assert_sound, offline, played

from marble_line.common.files import CONFIG

MATIEC = Path(os.environ.get("MARBLE_LINE_MATIEC", ""))

pytestmark = pytest.mark.skipif(
    not (MATIEC / "iec2c").is_file(),
    reason="set MARBLE_LINE_MATIEC to the folder of a built matiec",
)

HARNESS = """
#include "iec_std_lib.h"
#include "POUS.h"
#include "POUS.c"
TIME __CURRENT_TIME;
BOOL __DEBUG;
static MARBLELINEGRADER block;
void restart(void) { MARBLELINEGRADER_init__(&block, 0); }
void scan(double now, const UINT *theirs, UINT *ours, const UDINT *given, UDINT *results) {
  __CURRENT_TIME.tv_sec = (long) now;
  __CURRENT_TIME.tv_nsec = (now - (long) now) * 1e9;
  for (int i = 0; i < 28; i++) block.FROMGRADER.value.table[i] = theirs[i];
  block.REVIEWLANE.value = given[0];
  block.INVIEW.value = (block.VIEWSLAB.value = given[1]) != 0;
  block.ASK.value = (block.ASKSLAB.value = given[2]) != 0;
  block.HASLEFT.value = (block.LEFTSLAB.value = given[3]) != 0;
  block.LEFTLANE.value = given[4];
  block.SELECTJOB.value = (block.PRODUCT.value = given[5]) != 0;
  MARBLELINEGRADER_body__(&block);
  for (int i = 0; i < 28; i++) ours[i] = block.TOGRADER.value.table[i];
  results[0] = block.LANE.value;
  results[1] = block.WAITING.value;
  results[2] = block.JOBBUSY.value + 2 * block.JOBREFUSED.value;
}
"""


class CompiledProgram:
    product = 0  # to select in the next scan

    def __init__(self, library, review_lane):
        self._library, self._review_lane = library, review_lane
        self.words, self.waiting = (ctypes.c_uint16 * 28)(), 0
        library.restart()

    def scan(self, given):
        numbers = (given.in_view, given.ask, given.left, given.left_lane, self.product)
        results, self.product = (ctypes.c_uint32 * 3)(), 0
        self._library.scan(
            ctypes.c_double(given.now % 1e6),
            (ctypes.c_uint16 * 28)(*given.words),
            self.words,
            (ctypes.c_uint32 * 6)(self._review_lane, *numbers),
            results,
        )
        self.lane, self.waiting, self.job = results


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matiec")
    (folder / "harness.c").write_text(HARNESS)
    source = CONFIG / "plc/MarbleLineGrader.st"
    run = partial(subprocess.run, cwd=folder, check=True)
    run([MATIEC / "iec2c", "-I", MATIEC / "lib", source])
    run(["gcc", "-shared", "-fPIC", "-w", "-I", MATIEC / "lib/C", "harness.c", "-o", "block.so"])
    return ctypes.CDLL(str(folder / "block.so"))


@pytest.mark.parametrize(("rate", "least"), [(0, 400), (0.1, 150)])
def test_it_puts_no_slab_in_a_wrong_lane(library, tmp_path, rate, least):
    line = offline(tmp_path, 400, cell="plc-modbus", random_faults=rate)
    line.shift.plc.new_program = partial(CompiledProgram, library)
    assert_sound(result := played(line))
    assert result["placed"] >= least


def test_it_selects_a_job_or_says_that_it_was_refused(library, tmp_path):
    line = offline(tmp_path, 50, cell="plc-modbus", settings={"plc": {"products": ["default"]}})
    program = CompiledProgram(library, 4)
    line.shift.plc.new_program = lambda _: program
    outcomes = []
    for product in (0, 2, 1):
        program.product = product
        for _ in range(40):
            line.step()
        outcomes.append((program.job, line.shift.line.job.job_id[-1]))
    assert outcomes == [(0, "1"), (2, "1"), (0, "2")]
