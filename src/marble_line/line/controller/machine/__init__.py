"""The machine as a whole: its PackML state, its alarms, its belt and the link to its stations."""
