"""Keeps compiled kernels on disk, so that only the first process waits for the compiler.

Numba's own cache misses changes to callees in other files, and its shared index can pair a
signature with the wrong code when two processes write at once. Here each compiled signature is one
self-checking file, named by a digest of everything that went into it.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from covey.runtime.progress import announce

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{sys.version} {numba.__version__}".encode())
    for source in sorted([*package.glob("kernels/*.py"), *package.glob("runtime/*.py")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def cache_folder() -> Path:
    """Where this version's kernels are kept: in `COVEY_CACHE_DIR`, or the user's cache folder."""
    root = os.environ.get("COVEY_CACHE_DIR") or user_cache_path("covey", appauthor=False)
    return Path(root) / _source_digest()


class KernelCache(NullCache):
    """The cache of one kernel. A file that is damaged or cannot be written costs only time."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = f"{signature} {codegen.magic_tuple()} {numba.config.BOUNDSCHECK}"
        return cache_folder() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        stored = b""
        with suppress(OSError):
            stored = self._path(signature, context.codegen()).read_bytes()
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            announce("Compiling for this processor (first run only)")
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(signature, compiled.codegen)
        payload = serialize.dumps(compiled._reduce())
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as staging:
                staged = Path(staging, path.name)
                staged.write_bytes(hashlib.sha256(payload).digest() + payload)
                staged.replace(path)
