"""The errors that users are meant to see."""


class InputError(ValueError):
    """Bad input or a refused request. The message says what, where and how to mend it."""


class RunError(RuntimeError):
    """A run stopped for a cause outside ppidask, such as a full disk. The message says which."""
