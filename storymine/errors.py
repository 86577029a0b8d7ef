"""Faults that the command line reports as one message, without a traceback."""


class InputError(Exception):
    """A fault in the user's files, settings or set-up. The message names the cause and the cure."""


class StageError(Exception):
    """A launched Spark job or trainer died. The message holds its error and the path of its log."""
