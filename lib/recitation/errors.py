"""The error that a command shows as one line."""


class Refusal(Exception):
    """The request cannot be carried out. The message names the cause and, if it can, the fix."""
