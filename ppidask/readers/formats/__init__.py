from typing import Any


def recognise(file: Any, kind: str) -> Any:
    return None
