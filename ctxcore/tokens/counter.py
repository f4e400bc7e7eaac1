"""Sizes blocks for one model."""

from ctxcore.model import Block, Calibration
from ctxcore.tokens.families import family_of
from ctxcore.tokens.units import block_units, text_units, weights_of


class TokenCounter:
    """A fixed function from blocks to tokens. It remembers nothing that it has counted."""

    def __init__(self, model: str | None = None, calibration: Calibration | None = None) -> None:
        self._family = family_of(model)
        self._weights = weights_of(calibration or self._family.weights)
        self.calibration = calibration
        self.exact = self._family.exact and calibration is None
        """Whether counts are `tokenized` with the model's own table, not `estimated`."""

    def text(self, text: str) -> int:
        """Tokens of bare text."""
        return text_units(text, self._family.encoding).priced(self._weights)

    def block(self, block: Block) -> int:
        """Tokens of a block with its framing."""
        return block_units(block, self._family).priced(self._weights) + (block.hidden_tokens or 0)

    def request(self, *, has_system: bool, has_tools: bool, has_schema: bool = False) -> int:
        """Tokens of a request beyond its blocks."""
        family = self._family
        if not has_tools and not has_schema:
            return family.reply_tokens
        # Both join the system message, but have a message of their own in a channel model.
        stands_alone = not has_system or family.style == "channels"
        message_tokens = round(self._weights.message) if stands_alone else 0
        preamble_tokens = family.tool_list_tokens if has_tools else family.schema_tokens
        return family.reply_tokens + message_tokens + preamble_tokens
