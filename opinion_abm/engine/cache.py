"""Compiling with numba, and keeping the machine code on disk.

numba's own cache misses an edited callee and cannot hold generated functions. Here an entry is
named by everything that went into it, so it is either right or absent.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize


def digest(*parts: object) -> str:
    """Return a short name for the `repr` of `parts`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def _digest_of_sources(folder: Path) -> str:
    return digest(*(path.read_bytes() for path in sorted(folder.glob("*.py"))))


# Taken at import: files that are edited later are not the ones that run.
_TOOLCHAIN = digest(
    _digest_of_sources(Path(__file__).parent), sys.version, numba.__version__, np.__version__
)


def _path(*key: object) -> Path:
    folder = os.environ.get("OPINION_ABM_CACHE") or platformdirs.user_cache_dir("opinion-abm")
    return Path(folder, digest(_TOOLCHAIN, key))


def recall(*key: object) -> bytes | None:
    """Return what `keep` stored under this key, if anything."""
    with suppress(OSError):
        return _path(*key).read_bytes()
    return None


def keep(content: bytes, *key: object) -> None:
    """Store `content` atomically. Without a writable folder, the next process compiles again."""
    path = _path(*key)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(content)
        Path(draft.name).replace(path)


class _MachineCode(caching.NullCache):
    def __init__(self, identity: str) -> None:
        self._identity = identity

    def _key(self, signature: Any, context: Any) -> tuple[object, ...]:
        return self._identity, str(signature), context.codegen().magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = recall(*self._key(signature, context))
        with suppress(pickle.UnpicklingError, EOFError):  # cut short by a crash
            return (
                stored and compiler.CompileResult._rebuild(context, *pickle.loads(stored))
            ) or None
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # those are addresses in this process
            keep(serialize.dumps(result._reduce()), *self._key(signature, result.target_context))


def compiled(function: Callable[..., Any], identity: str | None = None, **options: Any) -> Any:
    """Compile on first call, without the GIL, and keep the result between processes.

    Without an `identity`, the function may call only into its own folder and the engine.
    """
    if identity is None:
        sources = _digest_of_sources(Path(function.__code__.co_filename).parent)
        identity = digest(sources, function.__module__, function.__qualname__)
    else:
        function.__qualname__ += f"_{identity}"  # loaded machine code is found by its name
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _MachineCode(identity)
    return dispatcher


def inlined(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only compiled code calls."""
    return numba.njit(
        forceinline=True,
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        **options,
    )(function)
