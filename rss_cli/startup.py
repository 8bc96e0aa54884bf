"""How the `rss` process and its workers are set up. The Python API does none of this."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

# The environment that keeps BLAS and Arrow to one thread.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# New objects between garbage collections. Imports make many of them and no garbage.
SELDOM = 200_000
LARGE_BLOCK = 30 << 20  # bytes; glibc adapts to blocks of up to 32 MiB, see mallopt(3)


def keep_freed_memory() -> None:
    """Free one large block. glibc then reuses smaller ones, instead of asking for fresh pages."""
    bytes(LARGE_BLOCK)


def defer_numpy_tools() -> None:
    """Load NumPy, but its Fortran compiler, test helpers and the like only if they are ever used.

    SciPy imports every submodule of NumPy, and these take a third of the time that it needs.
    """
    import numpy

    for tool in ("f2py", "testing", "polynomial", "ctypeslib"):
        name = f"numpy.{tool}"
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, tool, module)
