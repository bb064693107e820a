"""The simulated operator: sees the screen and the factory floor, and follows the script."""

from typing import cast

from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import LineState, Question, Reply, Request, Severity, State
from marble_line.sim.planning.jobs import TrueJob
from marble_line.sim.planning.scenario import OperatorScript
from marble_line.sim.world.inspector import Inspector, Work
from marble_line.sim.world.world import World

NAME = "simulated operator"
PAUSE = 0.7  # s between one thing and the next
NO_ANSWER = 10.0
PILE_TO_REVIEW = 2  # slabs, for which the inspector has the line held
LABELS_TAKE = 10.0  # s

_NEXT_COMMAND = {
    State.ABORTED: "clear",
    State.STOPPED: "reset",
    State.RESETTING: "reset",
    State.IDLE: "start",
}


class Operator:
    """Starts the line, answers its questions and clears its faults, as the script says."""

    def __init__(self, world: World, script: OperatorScript, in_charge: bool) -> None:
        """One who is not `in_charge` only does the lifting that the line asks for."""
        self._in_charge = in_charge
        self.unanswered_alarm = ""  # the alarm that the script has no answer to
        self.alarms: set[str] = set()  # that have stopped the line
        self._world = world
        self._script = script
        self._next_turn = 0.0
        self._asked_since = 0.0  # when the running line last had no question
        self._has_run = False
        self._last = Request("")
        self._took_slab = False  # that the line is asking about
        self._must_clear = False  # the belt, though the line does not ask for it
        self._left_standing = ""  # a pallet that it only said was swapped
        self.sets_aside: set[str] = set()  # the IDs of the pallets that it has said it keeps open
        self._job_told = float("-inf")  # when it last told the line of a job
        self._line: LineState | None = None
        self._inspector = Inspector(world, lambda: cast(LineState, self._line))
        self._inspection: Work | None = None  # that is under way
        self._reply: Reply | None = None  # to the inspector's last request
        self._inspected = float("-inf")  # when the last inspection ended

    def act(self, line: LineState) -> Request | None:
        """Look at the line's report, do any work by hand, and return the next request, if there is
        one.
        """
        world, self._line = self._world, line
        if self._inspection:
            return self._inspect(self._inspection)
        if request := self._change_over(line):
            return request
        if line.state in PRODUCING:
            self._has_run = True
            self._next_turn = world.now + self._script.reaction
            request = self._unprompted_action() or self._look_round(line) or self._attend(line)
            return request or (Request("hold", who=NAME) if self._wants_to_inspect else None)
        self._asked_since = world.now
        at_rest = not (world.speed or world.robots_move)
        if world.now < self._next_turn or not at_rest or world.now - line.stamp > PAUSE:
            return None
        request = self._respond(line)
        if request:
            self._last, self._next_turn = request, world.now + NO_ANSWER
        return request

    def receive(self, request: Request, reply: Reply) -> None:
        """Take the line's reply to a request."""
        self._next_turn, self._reply = self._world.now + PAUSE, reply
        self._asked_since = self._next_turn - self._script.reaction
        if reply.success and request.action == "belt_cleared":
            self._world.unreported, self._must_clear = 0, False
        elif reply.success and request.action == "slab_found":
            self._world.unreported -= self._took_slab
            self._took_slab = False

    @property
    def busy(self) -> bool:
        """Whether the inspector has work in hand or to come, or labels may still be due."""
        if not (self._script.reviews and self._line):
            return False
        ended_lately = self._world.now - self._inspected < LABELS_TAKE
        return bool(self._inspection or self._inspector.waiting() or ended_lately)

    @property
    def _wants_to_inspect(self) -> bool:
        if not (self._script.reviews and self._in_charge):
            return False
        enough = 1 if self._world.empty else PILE_TO_REVIEW
        return len(self._inspector.waiting()) >= enough or bool(self._inspector.to_put_back())

    def _inspect(self, inspection: Work) -> Request | None:
        """Let the inspector go on, once its last request has been answered."""
        if self._world.now < self._next_turn:
            return None
        reply, self._reply = self._reply or Reply(False), None
        try:
            request = inspection.send(reply)
        except StopIteration:
            self._inspection, self._inspected, request = None, self._world.now, None
        self._next_turn = self._world.now + (NO_ANSWER if request else PAUSE)
        return request

    def _change_over(self, line: LineState) -> Request | None:
        """Tell the line of the feeder's next job, and let the feeder go on once the line has it."""
        world = self._world
        if (job := world.next_job) is None or job.asked.forgotten:
            return None
        if job.lot == (line.job.product, line.job.order, line.job.block):
            world.job = job
        elif world.now - self._job_told > NO_ANSWER:
            self._job_told = world.now
            return _request_for(job)
        return None

    def can_answer(self, alarm: str) -> bool:
        """Whether the script lets the operator clear the belt for this alarm."""
        return "belt_cleared" in self._script.answers.get(alarm, ())

    def has_swapped(self, pallet_id: str) -> bool:
        """Whether the operator really took this pallet away, and did not only say so."""
        return pallet_id != self._left_standing

    def _look_round(self, line: LineState) -> Request | None:
        """When the line says that no slab comes, see whether one is stuck, or has gone astray."""
        world = self._world
        astray = world.floor or world.unreported > 0 or any(each.entered for each in world.slabs)
        if not (
            self._in_charge and astray and any(alarm.name == "NO_SLABS" for alarm in line.alarms)
        ):
            return None
        self.alarms.add("NO_SLABS")
        if not self.can_answer("NO_SLABS"):
            self.unanswered_alarm = (
                "the operator's script has no answer to NO_SLABS: no slab is seen"
            )
        self._must_clear = True
        return Request("hold", who=NAME)

    def _attend(self, line: LineState) -> Request | None:
        """Answer what the line asks while it runs on: about a full pallet, or a stopped outlet."""
        now = self._world.now
        if not line.questions:
            self._asked_since = now
        if now < self._asked_since + self._script.reaction or now - line.stamp > PAUSE:
            return None
        if not line.questions or (not self._in_charge and line.questions[0].action != "slab_found"):
            return None
        self._asked_since, self._last = now + NO_ANSWER, self._answer(line.questions[0])
        return self._last

    def _unprompted_action(self) -> Request | None:
        if not self._world.faults.operator_actions:
            return None
        action = self._world.faults.operator_actions.pop(0)
        if action.kind == "stop":
            return Request("stop", who=NAME)
        return Request("speed", value=str(action.amount), who=NAME)

    def _respond(self, line: LineState) -> Request | None:
        alarms = [alarm for alarm in line.alarms if alarm.severity >= Severity.HOLD]
        if not self._has_run and any(alarm.name == "STATION_SILENT" for alarm in alarms):
            return None  # the stations are still starting up
        self.alarms.update(alarm.name for alarm in alarms)
        for alarm in alarms:
            if alarm.name not in self._script.answers:
                self.unanswered_alarm = (
                    f"the operator's script has no answer to {alarm.name}: {alarm.text}"
                )
                return None
        answers = {each for alarm in alarms for each in self._script.answers[alarm.name]}
        if "repair" in answers:
            self._world.faults.repair()
        if line.questions:
            question = line.questions[0]
            return self._answer(question) if question.action in answers or not alarms else None
        if self._world.job.asked.product in line.job.suspected and "job" in answers:
            return _request_for(self._world.job)
        if self._must_clear:
            return Request("belt_cleared", "", self._clear_belt(), NAME)
        if alarms and "restart" not in answers:
            return None
        rested = self._world.now - self._inspected > NO_ANSWER
        if line.state == State.HELD and rested and self._wants_to_inspect:
            self._inspection = self._inspector.work()
            next(self._inspection)
            return None
        if line.state == State.HELD:
            return Request("start" if self._last.action == "reset" else "reset", who=NAME)
        command = _NEXT_COMMAND.get(line.state)
        return Request(command, who=NAME) if command else None

    def _answer(self, question: Question) -> Request:
        value = "yes"
        if question.action == "belt_cleared":
            value = self._clear_belt()
        elif question.action == "slab_found":
            value = self._look_for_slab(question)
        elif "aside" in question.choices and self._script.sets_aside:
            value = "aside"
            self.sets_aside.add(question.subject)
        else:
            self.sets_aside.discard(question.subject)
        if self._world.faults.wrong_answers:
            self._world.faults.wrong_answers -= 1
            value = self._falsified(question, value)
        return Request(question.action, question.subject, value, NAME)

    def _falsified(self, question: Question, value: str) -> str:
        if question.action == "belt_cleared":
            return str(int(value) + 1)
        if question.action == "pallet_swapped":
            self._left_standing = question.subject
        return {"placed": "removed", "removed": "placed"}.get(value, value)

    def _clear_belt(self) -> str:
        world = self._world
        counts = {pallet.bay: pallet.count for pallet in self._line.pallets} if self._line else {}
        bays = [gate.bay for gate in world.settings.gates]
        beyond = [slab for bay in bays for slab in world.stacks[bay][counts.get(bay, 0) :]]
        for slab in [each for each in world.slabs if each.entered] + world.floor + beyond:
            world.take(slab)
        return str(max(0, world.unreported))

    def _look_for_slab(self, question: Question) -> str:
        world = self._world
        arrived = world.stacks[question.bay][question.expected - 1 :]
        if arrived and "placed" in question.choices:
            return "placed"
        if question.subject != self._last.subject:  # asked again, it has been taken already
            x = world.settings.pallets.bays[question.bay - 1][0]
            gantry = next(each for each in world.gantries if each.space[0] <= x <= each.space[1])
            at_pick = [each for each in world.slabs if each.covers(world.settings.layout.pick)]
            dropped = [each for each in world.floor if each.picked_as == question.subject]
            lost = dropped if world.settings.lists_outlets else world.floor + at_pick
            if slab := gantry.holding or next(iter(arrived + lost), None):
                world.take(slab)
        self._took_slab = True
        return "removed"


def _request_for(job: TrueJob) -> Request:
    product, order, block = job.lot
    return Request("job", product, "", NAME, order, block, job.asked.quantities)
