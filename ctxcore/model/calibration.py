"""How one provider's counts relate to tiktoken's, as fitted to a session's reported usage."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# The upper bound is far above any fit, and keeps a mistyped policy's sums finite.
Weight = Annotated[float, Field(ge=0, le=10_000)]


class Calibration(BaseModel):
    """Provider tokens for each unit of a block. A block's size is the weighted sum of its units.

    The defaults are GPT-4o's.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    per_token: Weight = 1.0
    """For each of tiktoken's tokens."""
    per_character: Weight = 0.0
    """For each character but a space: a smaller vocabulary splits long words more often."""
    per_symbol: Weight = 0.0
    """For each ASCII punctuation mark, which tiktoken merges with its neighbours."""
    per_cjk_character: Weight = 0.0
    per_line: Weight = 0.0
    per_message: Weight = 4.0
    per_tool_call: Weight = 7.0
    per_tool_result: Weight = 6.0
    per_thinking: Weight = 0.0
    per_sealed_byte: Weight = 0.0
    """For each byte of thinking that a signature holds beyond the text shown."""
    per_media_token: Weight = 1.0
    """For each token that the provider's formula gives an image or a file."""
