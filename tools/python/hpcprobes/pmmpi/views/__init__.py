"""The totals of runs as text, tables, charts, JSON and CSV."""
