"""Trades tensors between the library of `main.rs` and PyTorch, CuPy or NumPy, and checks them.

Usage: python3 round_trip.py LIBRARY torch|cupy|numpy
"""

import contextlib
import ctypes
import importlib
import os
import sys
import weakref
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_void_p, py_object
from typing import Any

# A capsule points to its name, so these must outlive every capsule.
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"
DLPACK_CPU, DLPACK_CUDA = 1, 2


def python_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


new_capsule = python_function("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
capsule_pointer = python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
rename_capsule = python_function("PyCapsule_SetName", ctypes.c_int, py_object, c_char_p)


class Ramp:
    """A grid of the library's, which any `from_dlpack` can take."""

    def __init__(self, library: ctypes.CDLL, side: int, device_type: int) -> None:
        self.library, self.side, self.device_type = library, side, device_type
        self.address = c_size_t()

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device_type, 0

    def __dlpack__(self, stream: int | None = None, **_: object) -> object:
        tensor = self.library.ramp(self.side, stream, self.address)
        assert tensor, "the export failed"
        return new_capsule(tensor, FRESH, None)


def double(library: ctypes.CDLL, array: Any, stream: int | None) -> int:
    """Has the library double `array` in place, and returns the address that it saw."""
    capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    tensor, address = capsule_pointer(capsule, FRESH), c_size_t()
    rename_capsule(capsule, USED)
    assert library.double(tensor, stream, address), "the import failed"
    return address.value


def address_of(array: Any) -> int:
    if hasattr(array, "data_ptr"):
        return int(array.data_ptr())
    interface = getattr(array, "__cuda_array_interface__", None) or array.__array_interface__
    return int(interface["data"][0])


def round_trip(library: ctypes.CDLL, module: Any, stream: int | None) -> None:
    side = 64 if stream is None else 8192
    idle = library.bytes_in_use()
    ramp = Ramp(library, side, DLPACK_CPU if stream is None else DLPACK_CUDA)
    ours = module.from_dlpack(ramp)
    # Nothing waits between these steps, so on a GPU only the order of streams makes them right.
    theirs = ours + 1
    for _ in range(20):
        theirs += 1
    assert double(library, theirs, stream) == address_of(theirs)
    assert address_of(ours) == ramp.address.value
    assert bool((theirs == 2 * (ours + 21)).all())
    assert (float(theirs[side - 1, 3]), float(ours[0, side - 1])) == (2 * (side + 17), 1 - side)

    # The grid itself goes back, inside the other library's tensor.
    ours += 21
    assert double(library, ours, stream) == ramp.address.value
    assert bool((ours == theirs).all())

    assert library.bytes_in_use() >= idle + 4 * side * side
    del ours
    assert library.bytes_in_use() == idle, "the grid's deleter has not run"
    alive = weakref.ref(theirs)
    del theirs
    assert alive() is None, "the array's deleter has not run"


def main() -> None:
    if len(sys.argv) != 3 or sys.argv[2] not in ("torch", "cupy", "numpy"):
        sys.exit(__doc__)
    path, name = sys.argv[1:]
    os.environ["ANYGPU_BACKEND"] = "host" if name == "numpy" else "cuda"
    module, library = importlib.import_module(name), ctypes.CDLL(os.path.abspath(path))
    library.ramp.argtypes = [c_size_t, c_void_p, POINTER(c_size_t)]
    library.double.argtypes = [c_void_p, c_void_p, POINTER(c_size_t)]
    library.ramp.restype, library.double.restype = c_void_p, c_bool
    library.bytes_in_use.restype = c_size_t

    scope: Any = contextlib.nullcontext()
    stream = None
    if name == "torch":
        own = module.cuda.Stream()
        scope, stream = module.cuda.stream(own), own.cuda_stream
    elif name == "cupy":
        scope = module.cuda.Stream(non_blocking=True)
        stream = scope.ptr
    with scope:
        # The first round compiles the kernels, which leaves the device time to catch up.
        for _ in range(3):
            round_trip(library, module, stream)
    print(f"Tensors went to {name} {module.__version__} and came back, with no copy.")


if __name__ == "__main__":
    main()
