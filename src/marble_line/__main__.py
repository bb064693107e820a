"""Runs the command line as `python -m marble_line`."""

from marble_line.cli.main import main

main()
