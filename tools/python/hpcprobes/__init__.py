"""Readers and tools for the files that the hpcprobes libraries write."""

__version__ = "0.3.1"
