"""The operator's page in front of a simulated line, and a browser to look at it."""

import re
import shutil
import threading
from contextlib import closing, contextmanager

import pytest
from support.graphs import wait_until

from marble_line.console.server import Server
from marble_line.line.messages import BeltState, LineState, ModelFile, Reply, State
from marble_line.sim.offline import OfflineLine

TABLET = {"width": 1024, "height": 768}
PATIENCE = 180_000  # ms


class StillLine:
    """A stopped line that grants every request, and keeps them."""

    def __init__(self, model=b"", digest="plain"):
        self.requests = []
        self.file = ModelFile(digest, model)

    def state(self):
        return LineState(0.0, State.STOPPED, 0.0, 0.25, "", "", (), (), (), "", (), 0, 0.0)

    def model(self):
        return self.file

    def operate(self, request):
        self.requests.append(request)
        return Reply(True)


class Floor:
    """A line without ROS, whose operator does the lifting and leaves the telling to the page."""

    def __init__(self, settings, plan, pause=0.004):
        self.settings = settings.changed({"console": {"port": 0}})
        self.offline = OfflineLine(settings, plan.model_copy(update={"attended": False}))
        self.shift = self.offline.shift
        self.heard = True
        self.requests = []
        self._model = None
        self._pause = pause
        self._lock = threading.Lock()
        self._over = threading.Event()
        self.offline.taps.append(self._receive)

    def state(self):
        return self.shift.line if self.heard else None

    def model(self):
        return self._model

    def operate(self, request):
        with self._lock:
            self.requests.append(request)
            reply = self.offline.runners["conveyor"].request(request, self.shift.world.now)
            self.offline.step()
            return reply

    def lifted(self):
        """How many slabs the operator has taken off, once the belt is seen to be clear."""
        with self._lock:
            world = self.shift.world
            occupied = any(self.belt.blocked) or any(slab.entered for slab in world.slabs)
            return not occupied and world.unreported

    def _receive(self, message, _):
        if isinstance(message, ModelFile):
            self._model = message
        elif isinstance(message, BeltState):
            self.belt = message

    def _run(self):
        while not self._over.wait(self._pause if self._is_moving() else 0.05):
            with self._lock:
                self.offline.step()

    def _is_moving(self):
        return bool(self.shift.line and self.shift.line.slabs and not self.shift.line.questions)

    @contextmanager
    def serving(self):
        """Gives the page's address."""
        self.offline.step()
        thread = threading.Thread(target=self._run)
        thread.start()
        try:
            with closing(Server(self, self.settings)) as self.server:
                yield self.server.url
        finally:
            self._over.set()
            thread.join()
            for post in self.offline.runners.values():
                post.close()


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    playwright.expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@contextmanager
def tablet(browser, **options):
    """A touch screen. Any error in the page's script fails the test."""
    with closing(browser.new_context(viewport=TABLET, has_touch=True, **options)) as context:
        page, errors = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", errors.append)
        yield page
    assert errors == []


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).first.tap()


def go(page, name):
    page.get_by_role("link", name=re.compile(f"^{name}")).first.tap()
    page.locator(f"[data-page={name.lower()}]").wait_for()
    page.wait_for_load_state()


def state_is(page, name):
    from playwright.sync_api import expect

    expect(page.locator(".status strong")).to_have_text(name)


def start(page):
    state_is(page, "Stopped")
    tap(page, "Reset")
    state_is(page, "Idle")
    tap(page, "Start")


def assert_finishes_soundly(floor):
    wait_until(lambda: floor.shift.complete)
    floor.shift.close()
    result = floor.shift.plan.result()
    assert (result["problems"], result["misrouted"]) == ([], 0)
