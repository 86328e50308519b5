"""The errors whose messages are shown to users."""


class SensegrowError(Exception):
    """A failure whose message tells the user the cause and the fix."""


class InputError(SensegrowError):
    """A failure caused by the user's files or options."""


class DamageError(InputError):
    """A file that sensegrow wrote is missing, or was read in full and does not parse."""


class StoreError(SensegrowError):
    """A disk or an object store keeps failing; the data itself may be intact.

    It is not an `OSError`, because readers treat those as a sign of a damaged file.
    """


class LlmSetupError(InputError):
    """An LLM's address, key or model is wrong. Unlike other bad input, it leaves a new run's work in place."""


class LlmOutageError(SensegrowError):
    """An LLM's server has stopped replying."""
