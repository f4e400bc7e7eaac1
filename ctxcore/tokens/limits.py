"""Each model's window, from the table that genai-prices ships."""

from functools import lru_cache


@lru_cache(maxsize=64)
def model_limit_tokens(model: str) -> int | None:
    # Its tables take 0.13 s to import, and a live agent never asks.
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, info = get_snapshot().find_provider_model(model.rpartition("/")[2], None, None, None)
    except LookupError:
        return None
    return info.context_window
