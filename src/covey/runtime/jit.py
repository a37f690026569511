"""The decorators that compile a function: lazily, once per type, and without the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from covey.runtime.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without reference counts, which slow both the compiler
# and the code.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}

INNER_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = KernelCache(f"{function.__module__}.{function.__qualname__}")
    return compiled


def phase(function: Function) -> Function:
    """Compile a function that only kernels call, apart from them, with registers of its own."""
    return numba.njit(**_OPTIONS, no_cpython_wrapper=True)(function)


def inline(function: Function) -> Function:
    """Compile a small function into each of its callers."""
    return numba.njit(**INNER_OPTIONS)(function)
