"""From the files of roofline-record to functions and loops.

`files` reads one process and `merge` adds processes up. `flow` makes a graph of their blocks,
`symbols` names its addresses, and `functions`, `loops` and `calls` find its structure. `code` puts
the figures to it.
"""
