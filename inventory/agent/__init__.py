"""The node agent: one file of plain Python, so that it can be copied to a node."""
