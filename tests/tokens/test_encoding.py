import hashlib
import lzma
import random
from importlib.resources import files

import pytest
from tiktoken_ext import openai_public

from ctxcore.tokens.encoding import count_tokens, encoding

NAMES = ["cl100k_base", "o200k_base"]


@pytest.mark.parametrize("name", NAMES)
def test_table_and_pattern_are_tiktokens_own(name, monkeypatch):
    vocab = files("ctxcore.tokens") / "vocab"
    table = lzma.decompress((vocab / f"{name}.tiktoken.xz").read_bytes())
    digest = hashlib.sha256(table).hexdigest()
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda _, expected_hash: expected_hash)
    published = getattr(openai_public, name)()

    assert digest == published["mergeable_ranks"]
    assert f"{digest}  {name}.tiktoken" in (vocab / "NOTICE").read_text()
    assert encoding(name)._pat_str == published["pat_str"]


@pytest.mark.parametrize("name", NAMES)
def test_a_special_token_is_ordinary_text(name):
    assert count_tokens("<|endoftext|>", name) == 7


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("character", [" ", "\n", "a", "中"])
def test_a_million_of_one_character(name, character):
    sample = len(encoding(name).encode_ordinary(character * 10_000))
    assert count_tokens(character * 1_000_000, name) == pytest.approx(sample * 100, rel=0.02)


@pytest.mark.parametrize("name", NAMES)
def test_counting_in_pieces_changes_nothing(name):
    parts = ["word", "It", "'s", " ", "   ", "\n", "\n\n", "123456", "中文", "();", "//", "_", "é"]
    text = "".join(random.Random(1).choices(parts, k=300_000))
    assert count_tokens(text, name) == len(encoding(name).encode_ordinary(text))
