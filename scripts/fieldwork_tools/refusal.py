"""What a command raises to end with one line of error and status 2."""


class Refusal(Exception):
    """Bad input."""
