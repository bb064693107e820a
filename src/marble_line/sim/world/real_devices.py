"""Makes the simulated world do what real devices beside it report having done."""

from dataclasses import replace

from marble_line.bringup.assembly import device_of
from marble_line.devices.protocols import Label, Progress
from marble_line.line.messages import Command, CommandResult, DriveState, GateState, Task
from marble_line.line.outlets import split_number
from marble_line.sim.world.devices import SimGates, SimPrinter
from marble_line.sim.world.world import World


class RealDeviceMirror:
    """Runs the world's belt, labels and outlets from the messages about the real ones."""

    subscribes = (Command, CommandResult, DriveState, GateState)

    def __init__(self, world: World) -> None:
        self._world = world
        self._real = {
            name for name, each in world.settings.each_device().items() if each.has_driver
        }
        self._commands: dict[str, Command] = {}

    def receive(self, message: object) -> None:
        """Take a command, a result or the drive's state."""
        match message:
            case DriveState() if "drive" in self._real:
                self._world.drive(message.speed)
            case Command(task=Task.LABEL) if "printer" in self._real:
                self._commands[message.number] = message
            case GateState() if "gates" in self._real:
                SimGates(self._world).switch(message.open)
            case Command(task=Task.PLACE) if device_of(message.station) in self._real:
                self._commands[message.number] = message
            case CommandResult() if message.number in self._commands:
                self._follow(self._commands[message.number], message)

    def _follow(self, command: Command, result: CommandResult) -> None:
        if command.task == Task.LABEL and not result.problem:
            SimPrinter(self._world).apply(Label(command.text[0], ()))
        if result.progress in (Progress.CARRYING, Progress.PLACED):
            gantry, job = (
                self._world.gantries[split_number(command.station)[1] - 1],
                command.placement,
            )
            if not gantry.holding:
                travel = self._world.encoder - command.earliest if job.belt_speed else 0.0
                gantry.slab_id = command.slab_id
                gantry.grip(replace(job.pick, x=job.pick.x + travel))
            if result.progress == Progress.PLACED:
                gantry.release(job.place)
        if not result.progress or result.progress.final:
            del self._commands[result.number]
