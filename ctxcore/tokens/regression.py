"""A robust, non-negative linear fit that stays near a prior where the data says little."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Reweighting settles within a few rounds. A fixed number keeps the time linear in the rows.
_ROUNDS = 20


def regress(
    rows: Floats, targets: Floats, tolerances: Floats, prior: Floats, spreads: Floats
) -> Floats:
    """Weights such that `rows @ weights` is near `targets`, by Huber's loss.

    A row's error counts as its square up to its tolerance, and only in proportion beyond. Moving a
    weight one spread from the prior costs as much as one row off by its tolerance.
    """
    # In these units each row's tolerance and each weight's spread is 1.
    rows, targets = rows * spreads / tolerances[:, None], targets / tolerances
    weights = centre = prior / spreads
    for _ in range(_ROUNDS):
        trusted = rows.T / np.maximum(1, np.abs(targets - rows @ weights))
        weights = _non_negative(trusted @ rows + np.eye(len(prior)), trusted @ targets + centre)
    return weights * spreads


def _non_negative(matrix: Floats, vector: Floats) -> Floats:
    """Solve the normal equations, holding at zero each weight that would go below it."""
    free = np.ones(len(vector), dtype=np.bool_)
    while True:
        weights = np.zeros(len(vector))
        weights[free] = np.linalg.solve(matrix[free][:, free], vector[free])
        if weights.min() >= 0:
            return weights
        free[weights.argmin()] = False
