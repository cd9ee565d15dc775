"""Write `storable` objects as NumPy archives: arrays, and JSON that says how they fit together.

Reading runs no stored code: it builds only the classes marked `storable`.
"""

import io
import json
import pkgutil
import zipfile
from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from ppidask.arrays import Array
from ppidask.locations import damaged, local_path, read_bytes, writing
from ppidask.storable import STORABLE

_DEFINED_IN = ("features", "evidence", "topology", "model", "store")


def save(value: Any, url: str) -> None:
    arrays: dict[str, Array] = {}
    nodes: list[Any] = []
    written: dict[int, int] = {}  # features share matrices: write each once
    class_names = {cls: name for name, cls in STORABLE.items()}

    def describe(item: Any) -> dict[str, Any]:
        if isinstance(item, np.ndarray):
            arrays[name := str(len(arrays))] = item
            return {"array": name}
        if isinstance(item, sparse.csr_array):
            pieces = [encode(piece) for piece in (item.data, item.indices, item.indptr)]
            return {"sparse": pieces, "shape": [int(size) for size in item.shape]}
        if isinstance(item, tuple) and set(map(type, item)) == {str}:
            return {"strings": item}
        if isinstance(item, tuple):
            return {"tuple": [encode(element) for element in item]}
        if isinstance(item, dict):
            return {"dict": {key: encode(element) for key, element in item.items()}}
        content = {field.name: encode(getattr(item, field.name)) for field in fields(item)}
        return {"class": class_names[type(item)], "fields": content}

    def encode(item: Any) -> Any:
        if item is None or isinstance(item, str | int | float):
            return item
        if isinstance(item, np.generic):
            return item.item()
        if id(item) not in written:
            nodes.append(describe(item))
            written[id(item)] = len(nodes) - 1
        return [written[id(item)]]

    root = encode(value)
    arrays["index"] = np.frombuffer(json.dumps([nodes, root]).encode(), np.uint8)
    with writing(url) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def load(url: str) -> Any:
    try:
        path = local_path(url)
        file = path.open("rb") if path else io.BytesIO(read_bytes(url))
        with file, np.load(file, allow_pickle=False) as archive:
            return _assemble(archive)
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise damaged(url, str(error)) from error


def _assemble(archive: Any) -> Any:
    nodes, root = json.loads(archive["index"].tobytes())
    built: list[Any] = []

    def decode(item: Any) -> Any:
        return built[item[0]] if isinstance(item, list) else item

    for node in nodes:
        match node:
            case {"array": name}:
                built.append(archive[name])
            case {"sparse": pieces, "shape": shape}:
                built.append(sparse.csr_array(tuple(map(decode, pieces)), tuple(shape)))
            case {"strings": strings}:
                built.append(tuple(strings))
            case {"tuple": elements}:
                built.append(tuple(map(decode, elements)))
            case {"dict": content}:
                built.append({key: decode(element) for key, element in content.items()})
            case {"class": name, "fields": content}:
                built.append(_class(name)(**{key: decode(v) for key, v in content.items()}))
    return decode(root)


def _class(name: str) -> type:
    if name not in STORABLE:
        for package in (import_module(f"ppidask.{layer}") for layer in _DEFINED_IN):
            for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
                import_module(module.name)
    return STORABLE[name]
