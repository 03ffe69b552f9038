"""The Python commands that are installed with fieldwork."""
