"""Hot loops, compiled by Numba: arrays in, arrays out."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, fastmath: bool | set[str]) -> F:
    import numba

    from ppidask.kernels.cache import KernelCache

    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError):  # no writable cache folder: compile in every process
        compiled._cache = KernelCache(compiled)
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first use, without the GIL. No fast-math: sums must not depend on the tile."""
    return _compile(function, False)


def whole_number_kernel(function: F) -> F:
    """A kernel whose floats hold whole numbers, which add up exactly in any order, so in SIMD."""
    return _compile(function, {"reassoc", "contract"})
