"""Prints the Python dependencies without the ROS 2 wheels, for installing on stock ROS 2."""

from pathlib import Path

import tomllib

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
print(*(each for each in project["dependencies"] if ";" not in each), sep="\n")
print("coverage>=7.6.1")  # numba fails to import beside the older one that ROS's test tools bring
