"""Marked regions: the files beside a table, and how its rows add up."""
