"""How one provider's counts relate to tiktoken's, as fitted to a session's reported usage."""

from pydantic import BaseModel, ConfigDict, NonNegativeFloat


class Calibration(BaseModel):
    """Provider tokens for each unit of a block."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    per_token: NonNegativeFloat = 1.0
