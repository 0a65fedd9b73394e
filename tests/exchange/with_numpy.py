"""NumPy's side of `numpy.rs`. Usage: with_numpy.py write|check FOLDER"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SHAPES = [(), (0,), (5,), (3, 4), (0, 3), (70, 90), (2, 0, 3), (2, 3, 4), (2, 1, 3, 5)]


def arrays() -> Iterator[tuple[str, Any]]:
    """Each array, in this machine's layout, with the start of its files' names."""
    rng = np.random.default_rng(19)
    for name in TYPES:
        for number, shape in enumerate(SHAPES):
            size = np.dtype(name).itemsize * int(np.prod(shape))
            data = rng.integers(0, 2 if name == "b1" else 256, size, dtype=np.uint8)
            yield f"{name}-{max(len(shape), 1)}-{number}", data.view(name).reshape(shape)


def write(folder: Path) -> None:
    write_array: Any = np.lib.format.write_array
    for stem, array in arrays():
        (folder / f"{stem}.bytes").write_bytes(array.tobytes())
        swapped = array.byteswap().view(array.dtype.newbyteorder())
        forms = [array, array.copy(order="F"), swapped, swapped.copy(order="F")]
        for number, (form, version) in enumerate(zip(forms, [None, (2, 0), (3, 0), (1, 0)])):
            with open(folder / f"{stem}.{number}.npy", "wb") as file:
                write_array(file, form, version)
    np.save(folder / "records", np.zeros(2, [(f"é{n}", "f8", 3) for n in range(9)]))
    np.save(folder / "objects", np.array([{}, None]))
    np.save(folder / "text", np.array(["hello"]))
    np.save(folder / "dates", np.zeros(1, "datetime64[ns]"))
    np.savez_compressed(folder / "archive", np.zeros(1))


def check(folder: Path) -> None:
    for stem, array in arrays():
        expected = np.atleast_1d(array.view("u1") if array.dtype == bool else array)
        found = np.load(folder / f"{stem}.saved.npy")
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), stem
        assert found.tobytes() == expected.tobytes(), stem
    points = np.load(folder / "points.npy", mmap_mode="r")
    assert points.tolist() == [[1, 2, 3], [4, 5, 6]]


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
