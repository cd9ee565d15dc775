"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or a refused request. The message says what, where and how to mend it."""
