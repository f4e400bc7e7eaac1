import base64
import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydantic import ValidationError

from ctxcore.model import Block, Calibration
from ctxcore.readers import load
from ctxcore.tokens import TokenCounter, call_sizes
from ctxcore.tokens.families import family_of
from ctxcore.tokens.media import DEFAULT_MEDIA_TOKENS
from ctxcore.tokens.schemas import response_format, tool_as_typescript

HELLO = {"role": "user", "content": "hello"}


def pending(model, messages, **fields):
    request = {"model": model, "messages": messages, **fields}
    return call_sizes(load(json.dumps(request).encode()).threads[0])[-1]


def definition(**fields):
    text = json.dumps({"name": "ship", **fields})
    return Block("tool_definition", "harness", "system", text, name="ship")


def image(size, format="PNG", **options):
    file = io.BytesIO()
    Image.new(options.pop("mode", "RGB"), size).save(file, format, **options)
    return base64.b64encode(file.getvalue()).decode()


def media(part):
    return Block("media", "human", "user", "", opens=False, part=json.dumps(part))


def by_url(data, **fields):
    url = f"data:image/png;base64,{data}"
    return media({"type": "image_url", "image_url": {"url": url, **fields}})


@pytest.mark.parametrize(
    ("model", "exact"),
    [
        ("gpt-4o", True),
        ("openai/gpt-4.1-mini", True),
        ("azure/GPT-35-turbo", True),
        ("ft:gpt-4o-mini:acme::a1", True),
        ("o3", True),
        ("gpt-5.3-codex", True),
        ("openai/qwen3-32b", False),
        ("gpt-j-6b", False),
        ("marco-o1", False),
        ("claude-sonnet-4-5", False),
        (None, False),
    ],
)
def test_only_openais_models_are_exact(model, exact):
    assert TokenCounter(model).exact is exact
    assert pending(model, [HELLO]).counted == ("tokenized" if exact else "estimated")
    assert not TokenCounter(model, Calibration()).exact


@pytest.mark.parametrize(
    ("model", "same_as"),
    [
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-3-5-haiku-latest"),
        ("claude-opus-4-1", "claude-3-5-haiku-latest"),
        ("anthropic/claude-sonnet-4.5", "claude-haiku-4-5-20251001"),
        ("claude-opus-5", "claude-opus-4-7"),
        ("gpt-4-turbo", "gpt-3.5-turbo"),
    ],
)
def test_spellings_of_one_family(model, same_as):
    assert family_of(model) == family_of(same_as) != family_of(None)


def test_older_models_use_the_older_table():
    text = "请不要修改配置目录里的任何文件"
    assert TokenCounter("gpt-4").text(text) > TokenCounter("gpt-4o").text(text)


@pytest.mark.parametrize(("model", "tokens"), [("gpt-4o", 8), (None, 8), ("gpt-5", 7)])
def test_a_message_and_the_reply_are_framed(model, tokens):
    assert pending(model, [HELLO]).input_tokens == tokens


@pytest.mark.parametrize(("model", "framing"), [("gpt-4o", 7 + 6), ("gpt-5", 11 + 8)])
def test_a_call_and_its_result_each_carry_the_name(model, framing):
    call = {"id": "c1", "function": {"name": "ship", "arguments": "{}"}}
    turn = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "done"},
    ]
    growth = pending(model, [HELLO, *turn]).input_tokens - pending(model, [HELLO]).input_tokens
    assert growth == framing + 4


def test_parallel_results_are_written_again_as_json():
    counter, value = TokenCounter("gpt-4o"), {"rows": [{"id": n} for n in range(20)]}

    def sizes(batch):
        call = Block("tool_call", "model", "assistant", "{}", name="list", batch=batch)
        texts = (json.dumps(value), json.dumps(value, indent=4))
        return {counter.block(Block("tool_result", "tool", "tool", t, answers=call)) for t in texts}

    assert len(sizes(batch=1)) == 2
    assert len(sizes(batch=2)) == 1


def test_the_tool_preamble_is_counted_with_the_definitions():
    tools = [{"name": "ship", "input_schema": {"type": "object"}}]
    size = pending("claude-sonnet-4-5", [{"role": "user", "content": "word " * 900}], tools=tools)
    assert 490 < size.sections["tool_definitions"] < 560


def test_a_forced_tool_costs_the_opening_of_its_call():
    counter = TokenCounter("gpt-4o")
    assert counter.block(definition(forced=True)) - counter.block(definition()) == 7 + 1


def test_a_tool_is_written_as_typescript():
    parameters = {
        "type": "object",
        "required": ["to"],
        "$defs": {"Place": {"properties": {"zip": {"type": ["integer", "null"]}}}},
        "properties": {
            "to": {"$ref": "#/$defs/Place", "description": "Where it goes"},
            "speed": {"enum": ["slow", "fast"], "default": "slow"},
            "tags": {"type": "array", "items": {"type": "string"}, "title": "Tags"},
        },
    }
    tool = {"name": "ship", "description": "Ships.\n\n  Once.", "parameters": parameters}
    assert tool_as_typescript(tool).removeprefix(";\n\n").splitlines() == [
        "// Ships.",
        "// Once.",
        "type ship = (_: {",
        "// Where it goes",
        "to: { zip?: number | null },",
        'speed?: "slow" | "fast", // default: slow',
        "// Tags",
        "tags?: string[],",
        "}) => any",
    ]


def test_references_that_loop_and_multiply_stay_small():
    def pair(n):
        return {"properties": {side: {"$ref": f"#/$defs/d{(n + 1) % 60}"} for side in "ab"}}

    parameters = pair(0) | {"$defs": {f"d{n}": pair(n) for n in range(60)}}
    assert TokenCounter("gpt-4o").block(definition(parameters=parameters)) < 2_000


def test_a_response_schema_is_shown_without_its_constraints():
    schema = {"properties": {"id": {"type": "string"}}, "required": ["id"]}
    written = response_format({"name": "Order", "schema": schema})
    assert written.endswith('## Order\n\n{"properties":{"id":{"type":"string"}}}')


KEYS = st.sampled_from(["type", "properties", "items", "enum", "anyOf", "$ref", "required", "a"])
SCHEMAS = st.recursive(
    st.none() | st.integers() | st.sampled_from(["object", "array", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(SCHEMAS)
def test_a_malformed_schema_is_still_counted(schema):
    assert TokenCounter("gpt-4o").block(definition(parameters={"properties": {"x": schema}})) > 5


def test_a_definition_that_is_not_json_is_counted_as_text():
    block = Block("tool_definition", "harness", "system", "ship it")
    assert TokenCounter("gpt-4o").block(block) == 2


@pytest.mark.parametrize(
    ("model", "size", "tokens"),
    [
        ("gpt-4o", (1024, 1024), 765),
        ("gpt-4o", (2048, 4096), 1105),
        ("gpt-4.1-mini", (1024, 1024), 1659),
        ("claude-sonnet-4-5", (1000, 1000), 1334),
        ("claude-sonnet-4-5", (4000, 3000), 1600),
    ],
)
def test_an_image_is_sized_by_its_providers_formula(model, size, tokens):
    assert TokenCounter(model).block(by_url(image(size))) == tokens


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("PNG", {}),
        ("JPEG", {}),
        ("GIF", {}),
        ("WEBP", {}),
        ("WEBP", {"lossless": True}),
        ("WEBP", {"mode": "RGBA"}),
    ],
)
def test_each_image_format_is_read(format, options):
    source = {"type": "base64", "data": image((300, 250), format, **options)}
    assert TokenCounter("claude-opus-4-6").block(media({"type": "image", "source": source})) == 100


def test_low_detail_has_a_fixed_size():
    assert TokenCounter("gpt-4o").block(by_url(image((900, 900)), detail="low")) == 85


@pytest.mark.parametrize("data", ["", "REDACTED", "QUJD" * 500_000, "iVBORw0KGgoAAAAN"], ids=len)
def test_unreadable_media_gets_the_default_whatever_its_length(data):
    assert TokenCounter("gpt-4o").block(by_url(data)) == DEFAULT_MEDIA_TOKENS


def test_base64_in_text_is_text():
    blob = base64.b64encode(random.Random(1).randbytes(30_000)).decode()
    assert TokenCounter("gpt-4o").block(Block("tool_result", "tool", "tool", blob)) > 20_000


def test_a_reported_size_replaces_the_summary_shown():
    block = Block("thinking", "model", "assistant", "a summary " * 50, hidden_tokens=900)
    assert TokenCounter("gpt-4o").block(block) == 900


def test_a_signature_shows_thinking_beyond_its_summary():
    def size(text, thought):
        part = json.dumps({"signature": base64.b64encode(bytes(230 + len(thought))).decode()})
        block = Block("thinking", "model", "assistant", text, part=part)
        return TokenCounter("claude-opus-4-5").block(block)

    thought = "The cache key lacks the tenant, so check each caller. " * 80
    assert size(thought[:200], thought) == pytest.approx(size(thought, thought), rel=0.25)


def test_a_calibration_prices_each_unit():
    weights = Calibration(per_token=0, per_cjk_character=2, per_line=10, per_symbol=100)
    assert TokenCounter(None, weights).block(Block("text", "human", "user", "你好\nok!")) == 118


@pytest.mark.parametrize("weight", [-1, float("nan"), 1e300])
def test_a_calibration_refuses_impossible_weights(weight):
    with pytest.raises(ValidationError):
        Calibration(per_token=weight)
