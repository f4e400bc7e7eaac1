"""Remembers a function of a block for as long as the block lives."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from ctxcore.model import Block

T = TypeVar("T")


def per_block(function: Callable[[Block], T]) -> Callable[[Block], T]:
    """Replays share a log's blocks, so each slider move reuses what the first one worked out."""
    known: WeakKeyDictionary[Block, T] = WeakKeyDictionary()

    @wraps(function)
    def remembered(block: Block) -> T:
        try:
            return known[block]
        except KeyError:
            value = known[block] = function(block)
            return value

    return remembered
