"""Reads products and transforms as JSON, prints those that NumPy disputes, and counts the rest."""

import json
import sys
from typing import Any

import numpy as np

Case = dict[str, Any]


def array(described: Case) -> np.ndarray:
    parts = np.array(described["parts"], dtype=np.float64)
    return parts.view(np.complex128).reshape(described["shape"])


def factor(described: Case, form: str) -> np.ndarray:
    matrix = array(described)
    return {"Plain": matrix, "Transposed": matrix.mT, "Adjoint": matrix.mT.conj()}[form]


def product(case: Case) -> np.ndarray:
    a, b = map(factor, [case["a"], case["b"]], case["forms"])
    alpha, beta = complex(*case["alpha"]), complex(*case["beta"])
    return alpha * (a @ b) + beta * array(case["before"])


def transform(case: Case) -> np.ndarray:
    signal, rank, norm = array(case["input"]), case["rank"], case["norm"].lower()
    axes = range(-rank, 0)
    kind = case["kind"].removesuffix("InPlace")
    if kind == "RealForward":
        return np.fft.rfftn(signal.real, axes=axes, norm=norm)
    if kind == "RealInverse":
        lengths = case["found"]["shape"][-rank:]
        return np.fft.irfftn(signal, s=lengths, axes=axes, norm=norm)
    if kind == "Forward":
        return np.fft.fftn(signal, axes=axes, norm=norm)
    return np.fft.ifftn(signal, axes=axes, norm=norm)


def agrees(case: Case) -> bool:
    found = array(case["found"])
    expected = transform(case) if "kind" in case else product(case)
    allowed = case["tolerance"] * np.abs(expected).max(initial=0)
    errors = np.abs(found - expected)
    return found.shape == expected.shape and bool((errors <= allowed).all())


def main() -> None:
    cases = json.load(sys.stdin)
    disputed = [case["what"] for case in cases if not agrees(case)]
    print(*disputed, f"{len(cases) - len(disputed)} agree", sep="\n")


main()
