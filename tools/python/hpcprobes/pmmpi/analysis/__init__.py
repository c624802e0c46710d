"""From the records of a run to its energy, time and power."""
