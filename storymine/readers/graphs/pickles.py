"""Pickles of plain containers and numeric NumPy arrays, read without running anything that they name.

NumPy's own constructors trust their arguments, so a pickle never reaches them. It gets stand-ins that
only hand bytes, a shape and a type of number to `numpy.frombuffer`.
"""

import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from storymine.errors import InputError


def read_pickle(path: Path) -> Any:
    """Return the pickled value. Its arrays are stand-ins, which `numpy.asarray` turns into real arrays."""
    try:
        with path.open("rb") as file:
            # Python 2 wrote bytes as text, and NumPy reads them back as Latin-1.
            return _Unpickler(file, encoding="latin1").load()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    # A damaged pickle raises many kinds of exception.
    except Exception as error:
        raise InputError(
            f"Cannot read {path} as a pickle of lists, dicts and NumPy arrays of numbers: "
            f"{str(error) or type(error).__name__}."
        ) from None


class _Dtype:
    __slots__ = ("value",)

    def __init__(self, code: str, *_: Any) -> None:
        if not re.fullmatch(r"[bfiu][1248]", code):
            raise pickle.UnpicklingError(f"it holds an array of type {code!r}")
        self.value = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.value = self.value.newbyteorder(state[1])


class _Array:
    __slots__ = ("_value",)

    def __init__(self, *_: Any) -> None:
        self._value = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran_order, data = state[-4:]
        self._value = _numbers(data, dtype).reshape(shape, order="F" if fortran_order else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._value, dtype, copy=copy)


def _numbers(data: Any, dtype: _Dtype) -> np.ndarray:
    buffer = data.encode("latin1") if isinstance(data, str) else bytes(memoryview(data))
    return np.frombuffer(buffer, dtype.value)


def _array(state: tuple[Any, ...]) -> _Array:
    array = _Array()
    array.__setstate__(state)
    return array


def _dill_type(name: str) -> Callable[[], bytes]:
    if name != "bytes":
        raise pickle.UnpicklingError(f"it names the type {name!r}, which is not loaded")
    return lambda: b""


_STAND_INS: dict[tuple[str, str], Callable[..., Any]] = {
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Array,
    ("numpy.core.multiarray", "_reconstruct"): _Array,
    ("numpy.core.multiarray", "scalar"): lambda dtype, data: _numbers(data, dtype).item(),
    ("numpy.core.numeric", "_frombuffer"): lambda data, dtype, shape, order: _array(
        (shape, dtype, order == "F", data)
    ),
    ("dill._dill", "_create_array"): lambda _function, _arguments, state, _attributes=None: _array(state),
    # Protocols before 3 have no bytes, and spell them as calls.
    ("_codecs", "encode"): lambda text, _encoding: text.encode("latin1"),
    ("__builtin__", "bytes"): lambda: b"",
    ("builtins", "bytes"): lambda: b"",
    ("dill._dill", "_load_type"): _dill_type,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Callable[..., Any]:
        spelling = module.replace("numpy._core.", "numpy.core.").replace("dill.dill", "dill._dill")
        if (stand_in := _STAND_INS.get((spelling, name))) is None:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which could run code and is not loaded")
        # A pickle can set attributes on the callable that it gets, so each lookup returns a new wrapper.
        return lambda *arguments: stand_in(*arguments)
