"""The errors that people are meant to read."""


class SensegrowError(Exception):
    """A failure whose message names the cause and the fix."""


class InputError(SensegrowError):
    """The user's files or options are at fault."""
