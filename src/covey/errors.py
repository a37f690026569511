"""The errors that are the input's fault."""


class CoveyError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do."""
