"""Makes the simulated world do what real devices beside it report having done."""

from marble_line.devices.protocols import Label, Progress
from marble_line.line.messages import Command, CommandResult, DriveState, Task
from marble_line.sim.world.devices import SimPrinter
from marble_line.sim.world.world import World


class RealDeviceMirror:
    """Runs the world's belt, labels and gantry from the messages about the real ones."""

    subscribes = (Command, CommandResult, DriveState)

    def __init__(self, world: World) -> None:
        self._world = world
        self._real = {kind for kind, device in world.settings.devices if device.has_driver}
        self._commands: dict[str, Command] = {}

    def receive(self, message: object) -> None:
        """Take a command, a result or the drive's state."""
        match message:
            case DriveState() if "drive" in self._real:
                self._world.drive(message.speed)
            case Command(task=Task.LABEL) if "printer" in self._real:
                self._commands[message.number] = message
            case Command(task=Task.PLACE) if "robot" in self._real:
                self._commands[message.number] = message
            case CommandResult() if message.number in self._commands:
                self._follow(self._commands[message.number], message)

    def _follow(self, command: Command, result: CommandResult) -> None:
        gantry = self._world.gantry
        if command.task == Task.LABEL and not result.problem:
            SimPrinter(self._world).apply(Label(command.text[0], ()))
        if result.progress in (Progress.CARRYING, Progress.PLACED) and not gantry.holding:
            gantry.slab_id = command.slab_id
            gantry.grip(command.placement.pick)
        if result.progress == Progress.PLACED:
            gantry.release(command.placement.place)
        if not result.progress or result.progress.final:
            del self._commands[result.number]
