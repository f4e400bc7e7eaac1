"""Fits a calibration to how much each call's input grew."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ctxcore.model import Calibration
from ctxcore.tokens.families import Family
from ctxcore.tokens.regression import regress
from ctxcore.tokens.units import Units, calibration_of, weights_of

# How far each weight differs between providers and harnesses.
_SPREADS = Units(
    token=0.3,
    character=0.06,
    symbol=0.3,
    cjk_character=0.4,
    line=1,
    message=5,
    tool_call=25,
    tool_result=20,
    thinking=20,
    sealed_byte=0.1,
    media_token=0.5,
)
# No tokenizer differs from the default by more than this factor, give or take a reminder. Growth
# beyond it is a real gap, such as redacted text or a silent trim, and teaches nothing.
_PLAUSIBLE_RATIO = 2
_PLAUSIBLE_TOKENS = 100
# A call's error counts in full up to this, which is about a reminder and a tokenizer's scatter.
_TOLERANCE_TOKENS = 200
_TOLERANCE_SHARE = 0.05
# The model's own table is set aside only if the typical call is off by more than both of these.
_EXACT_TOKENS = 20
_EXACT_SHARE = 0.03


class Growth(NamedTuple):
    units: Sequence[Units]
    """The blocks that a call added, less those whose size the provider reported."""
    tokens: int
    """What the provider counted for them."""


def calibrate(growths: Sequence[Growth], family: Family) -> Calibration | None:
    """None where the family's defaults hold, or the usage cannot say what would hold instead."""
    growths = [growth for growth in growths if growth.units]
    if not growths:
        return None
    rows = np.array([[sum(unit) for unit in zip(*g.units, strict=True)] for g in growths], float)
    targets = np.array([growth.tokens for growth in growths], float)
    prior = np.array(weights_of(family.weights))
    expected = rows @ prior
    plausible = (targets <= expected * _PLAUSIBLE_RATIO + _PLAUSIBLE_TOKENS) & (
        targets >= expected / _PLAUSIBLE_RATIO
    )
    # Where most calls have a gap, the others probably have a smaller one.
    if plausible.mean() <= 0.5:
        return None
    rows, targets, expected = rows[plausible], targets[plausible], expected[plausible]
    is_off = np.abs(targets - expected) > np.maximum(_EXACT_TOKENS, _EXACT_SHARE * expected)
    if family.exact and is_off.mean() <= 0.5:
        return None
    tolerances = _TOLERANCE_TOKENS + _TOLERANCE_SHARE * expected
    weights = regress(rows, targets, tolerances, prior, np.array(_SPREADS, float))
    # Rounded, so that a saved policy is readable and the same on every machine.
    return calibration_of([round(float(weight), 4) for weight in weights])
