"""A hash of an object that is the same in every process, and that changes when the user's code does."""

import pickle
import sys
from io import BytesIO
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np
from numba.extending import is_jitted


def fingerprint(thing: object) -> str:
    """128 bits, in hexadecimal, from a pickle that is only ever hashed, never loaded."""
    stream = BytesIO()
    _Pickler(stream).dump(thing)
    return joblib.hash(stream.getvalue())


class _Pickler(pickle.Pickler):
    def persistent_id(self, thing: Any) -> Any:
        """Stand-ins for values whose pickle depends on a set's order, or on which copies are one object."""
        kind = type(thing)
        if kind in (set, frozenset):
            return sorted(thing, key=repr)
        if kind in (str, bytes) or isinstance(thing, np.dtype) or (kind is np.ndarray and thing.dtype != "O"):
            return joblib.hash(thing)
        return None

    def reducer_override(self, thing: Any) -> Any:
        """Pickle knows code only by name. Read the user's own, so that an edited estimator starts afresh."""
        state: Any
        if isinstance(thing, ModuleType):
            state = _release(thing.__name__) or _members(thing)
        elif isinstance(thing, CodeType):
            state = thing.co_code, thing.co_consts, thing.co_names
        elif isinstance(thing, property | staticmethod | classmethod):
            state = (thing.fget if isinstance(thing, property) else thing.__func__,)
        elif is_jitted(thing):
            state = (thing.py_func,)
        elif not isinstance(thing, type | FunctionType):
            return NotImplemented
        elif (release := _release(thing.__module__)) and "<" not in thing.__qualname__:
            state = release, thing.__qualname__
        elif isinstance(thing, type):
            state = thing.__qualname__, thing.__bases__, _members(thing)
        else:
            used = {name: thing.__globals__.get(name) for name in sorted(_names(thing.__code__))}
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            state = thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used
        return NotImplemented if thing is dict else (dict, (), state)


def _release(module: str) -> str | None:
    """The name and version of an installed module, or None for one of the user's own."""
    package, file = module.partition(".")[0], str(getattr(sys.modules.get(module), "__file__", None))
    if "site-packages" in file or "dist-packages" in file or package in {"effconn", *sys.stdlib_module_names}:
        return f"{module} {getattr(sys.modules.get(package), '__version__', None)}"
    return None


def _members(owner: Any) -> dict[str, Any]:
    """What a class or module defines, less what Python adds for its own bookkeeping."""
    return {
        name: member
        for name, member in vars(owner).items()
        if name in ("__init__", "__post_init__", "__call__") or not name.startswith(("__", "_abc_"))
    }


def _names(code: CodeType) -> set[str]:
    """The globals and attributes that this code names, in its inner functions too."""
    inner = [_names(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)
