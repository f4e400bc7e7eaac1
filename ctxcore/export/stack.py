"""The stack that a page's chart and the card both draw."""

from collections.abc import Sequence

from ctxcore.analysis.report import CallReport, ThreadReport
from ctxcore.export.palette import LAYER_COLOURS


def stack(thread: ThreadReport, calls: Sequence[CallReport]) -> dict[str, list[int]]:
    """Each layer that holds something at one of `calls`, bottom first, with its tokens at each."""
    series = {layer: [call.layers.get(layer, 0) for call in calls] for layer in LAYER_COLOURS}
    if thread.windows == "replayed":
        # A policy's window covers logged tokens, so `unlogged` goes on top, past its line.
        del series["unlogged"]
    series["unlogged"] = [max(0, call.unlogged_tokens) for call in calls]
    return {layer: tokens for layer, tokens in series.items() if any(tokens)}
