"""What roofline-run needs to run a command and to measure the roofs."""

PROGRAM = "roofline-run"
