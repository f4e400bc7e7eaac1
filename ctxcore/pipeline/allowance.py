"""Divides a number of tokens among claims."""

from collections.abc import Sequence
from typing import NamedTuple


class Claim(NamedTuple):
    weight: float
    least: int
    most: int


def divide(total: int, claims: Sequence[Claim]) -> list[int]:
    """Each claim gets its weight's share, within its bounds. What one leaves, the others borrow."""

    def at(level: float) -> list[int]:
        # A claim without weight still gets what no other wants.
        return [max(c.least, min(c.most, int(level * (c.weight or 1e-6)))) for c in claims]

    low, high = 0.0, max(total, 1) * 1e6
    for _ in range(48):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(at(middle)) <= total else (low, middle)
    return at(low)
