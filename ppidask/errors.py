"""The errors that users are meant to see."""


class InputError(ValueError):
    """Bad input or a refused request. The message says what, where and how to mend it."""


class RunError(RuntimeError):
    """A run stopped for a cause outside ppidask, such as a full disk. The message says which."""


class StoreError(InputError):
    """A disk or an object store refused a request. Work that is already there may be sound."""


class DamagedError(StoreError):
    """A file of a run is missing, cut short, changed or another run's."""

    url: str
