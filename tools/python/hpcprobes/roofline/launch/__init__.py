"""What roofline-run needs to run a command and to measure the roofs."""

from hpcprobes import cli

PROGRAM = "roofline-run"


def say(message: str) -> None:
    cli.say(PROGRAM, message)
