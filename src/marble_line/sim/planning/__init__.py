"""What a simulated shift is to contain: its scenario, its photos and its plan."""
