"""The PackML state machine, with the standard's state numbers."""

from marble_line.line.messages import State

#: The only states in which anything is told to move.
PRODUCING = frozenset({State.EXECUTE, State.SUSPENDING, State.SUSPENDED, State.UNSUSPENDING})

#: The states in which nothing moves until an operator starts the line.
STANDING = frozenset({State.STOPPED, State.HELD, State.ABORTED, State.IDLE, State.RESETTING})

_ABORT = {State.ABORTING, State.ABORTED}

#: For each command, the state that it leads to from each state that accepts it.
COMMANDS: dict[str, dict[State, State]] = {
    "reset": {State.STOPPED: State.RESETTING},
    "start": {State.IDLE: State.STARTING, State.HELD: State.UNHOLDING},
    "hold": dict.fromkeys({*PRODUCING, State.STARTING, State.UNHOLDING}, State.HOLDING),
    "stop": dict.fromkeys(
        set(State) - _ABORT - {State.CLEARING, State.STOPPING, State.STOPPED}, State.STOPPING
    ),
    "abort": dict.fromkeys(set(State) - _ABORT, State.ABORTING),
    "clear": {State.ABORTED: State.CLEARING},
}

#: States that end when everything has come to rest.
AT_REST = {
    State.HOLDING: State.HELD,
    State.STOPPING: State.STOPPED,
    State.ABORTING: State.ABORTED,
    State.CLEARING: State.STOPPED,
}

#: States that end when nothing stands in the way of production.
WHEN_READY = {
    State.RESETTING: State.IDLE,
    State.STARTING: State.EXECUTE,
    State.UNHOLDING: State.EXECUTE,
}

#: The belt's own waits for a grade, a label or the palletizer: (state, waiting) to the next state.
SUSPENSION = {
    (State.EXECUTE, True): State.SUSPENDING,
    (State.SUSPENDING, True): State.SUSPENDED,
    (State.SUSPENDING, False): State.UNSUSPENDING,
    (State.SUSPENDED, False): State.UNSUSPENDING,
    (State.UNSUSPENDING, True): State.SUSPENDING,
    (State.UNSUSPENDING, False): State.EXECUTE,
}
