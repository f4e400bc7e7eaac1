"""Files as people save them, and files that are no log."""

import copy
import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxcore import Policy, analyze, load, replay
from ctxcore.model import UnreadableLog
from tests.logs import ClaudeLog, CodexLog, assistant, jsonl, texts, tool_turn, user

MESSAGES = [user("别改 config\u2028ok"), *tool_turn("a", "contents"), assistant("done")]
LINES = jsonl(MESSAGES).decode()
PRETTY = json.dumps({"model": "gpt-4o", "messages": MESSAGES}, indent=2)


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        PRETTY.encode("utf-16"),
        LINES.replace("\n", "\r\n").encode(),
        LINES.replace("\n", "\n\n").encode(),
        LINES.replace("\n", "").encode(),
        LINES.replace("\n", ",\n").encode(),
        LINES.rstrip().encode(),
        f"```json\n{LINES}```".encode(),
        f"```json\n{PRETTY}\n```\n".encode(),
        f"// exported\n{LINES}".encode(),
        LINES.replace('"user"', '"User"').encode(),
        "\n".join(json.dumps(message, indent=2) for message in MESSAGES).encode(),
        ("[" + ",\n".join(map(json.dumps, MESSAGES)) + "]").encode(),
    ],
)
def test_a_saved_file_reads_like_a_clean_one(data):
    session = load(data)
    assert session.warnings == ()
    assert texts(session.threads[0], 2) == ["别改 config\u2028ok", '{"path": "a.py"}', "contents"]


@pytest.mark.parametrize("bad", ['{"role": "user", "cont', "not json", "42", 'ent": "x"}'])
@pytest.mark.parametrize("at", [0, 1, 3, 4])
def test_a_bad_line_is_a_warning_with_its_number_and_the_rest_loads(bad, at):
    lines = LINES.rstrip("\n").split("\n")
    lines.insert(at, bad)
    session = load("\n".join(lines).encode())
    assert [warning.line for warning in session.warnings] == [at + 1]
    assert len(session.threads[0].blocks) == 4


@pytest.mark.parametrize("first", ['{"role": "user", "cont', "{", '{"role": '])
def test_bad_lines_at_the_start_do_not_swallow_the_good_ones_between(first):
    one, *rest = LINES.split("\n")
    session = load("\n".join([first, one, "junk", *rest]).encode())
    assert [warning.line for warning in session.warnings] == [1, 3]
    assert len(session.threads[0].blocks) == 4


def test_a_title_above_a_document_is_skipped():
    session = load(f"Request body:\n{PRETTY}".encode())
    assert [warning.line for warning in session.warnings] == [1]
    assert [call.line for call in session.threads[0].calls] == [9, 28]


@pytest.mark.parametrize("indent", [2, "\t", None])
@pytest.mark.parametrize("damage", ['"LOST', "LOST", '"LOST" "'])
@pytest.mark.parametrize("at", [0, 1])
def test_a_bad_line_inside_a_document_costs_only_its_message(indent, damage, at):
    messages = [user("first"), assistant("reply"), user("last")]
    messages.insert(at, user("LOST"))
    text = json.dumps({"messages": messages, "system": "Be brief."}, indent=indent)
    if not indent:
        text = text.replace("[{", "[\n{").replace("}, {", "},\n{")
    text = text.replace('"LOST"', damage)
    session = load(text.encode())
    lines = [text[: text.index(word)].count("\n") + 1 for word in ("LOST", "last")]
    assert [warning.line for warning in session.warnings] == lines[:1]
    assert texts(session.threads[0], 2) == ["Be brief.", "first", "reply", "last"]
    assert session.threads[0].calls[1].line == lines[1] - 2 * bool(indent)


@pytest.mark.parametrize("bad", ['{"role": "us\n', '{\n "a": x\n}\n', '{"a": x},\n'])
def test_the_parser_never_rescans_the_file_for_each_bad_line(bad, monkeypatch):
    # Each of its errors counts the lines from the start of the text that it was given.
    scanned = []
    monkeypatch.setattr(
        json.JSONDecodeError,
        "__init__",
        lambda error, _, text, at: scanned.append(len(text)) or setattr(error, "pos", at),
    )
    data = (bad * 2000 + LINES).encode()
    assert len(load(data).threads[0].blocks) == 4
    assert sum(scanned) < 50 * len(data)


@pytest.mark.parametrize("text", [PRETTY, json.dumps(MESSAGES)])
def test_a_document_that_breaks_off_keeps_its_whole_messages(text):
    cut = text[: text.index("done") + 2]
    session = load(cut.encode())
    assert [warning.line for warning in session.warnings] == [cut.count("\n") + 1]
    assert texts(session.threads[0], 2)[-1] == "contents"


def test_a_lone_surrogate_reaches_the_json_report_as_text():
    report = analyze(load(b'[{"role": "user", "content": "Never use \\ud83d here."}]'))
    assert (
        json.loads(report.model_dump_json())["threads"][0]["rules"][0]["text"]
        == "Never use \ufffd here."
    )


def test_warnings_do_not_become_a_wall():
    warnings = load((LINES + "junk\n" * 1000).encode()).warnings
    assert (len(warnings), warnings[-1].message) == (101, "900 more lines could not be read.")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (gzip.compress(LINES.encode(), mtime=0), "binary"),
        (b"name,age\nx,3\n", "text, not"),
        (b'{"name": "a package"}', "no messages"),
        (b"[]", "no messages"),
        (b'[{"role": "user", "parts": [{"text": "hi"}]}]', "no messages"),
        (jsonl([{"messages": MESSAGES, "response": {"choices": []}}]), "no messages"),
        (jsonl([{"messages": MESSAGES, "call_type": "completion"}]), "no messages"),
        (jsonl([[user("hi"), {"type": "function_call", "call_id": "a"}]]), "no messages"),
        (b"{\n 'messages': []\n}", "line 2"),
        (b"[" * 100_000, "nested too deeply"),
    ],
)
def test_a_file_that_is_no_log_gets_its_cause(data, cause):
    with pytest.raises(UnreadableLog, match=cause):
        load(data)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(UnreadableLog, match="no such file"):
        load(tmp_path / "absent.jsonl")
    with pytest.raises(UnreadableLog, match="directory"):
        load(tmp_path)


def fixtures():
    claude = ClaudeLog()
    claude.user("Never push.")
    fork = claude.use("a", usage={"input_tokens": 90})
    claude.result("a", "x")
    claude.queue("enqueue", "hi")
    claude.queue("remove")
    claude.row("attachment", attachment={"type": "file", "content": {"text": "t"}})
    claude.compact("s", preservedSegment={"headUuid": fork, "tailUuid": fork})
    claude.reply("ok", usage={"input_tokens": 50})
    codex = CodexLog()
    codex.say("user", "Never push.")
    codex.call("a")
    codex.count(100)
    codex.output("a", "x")
    codex.row("compacted", message="s", replacement_history=[codex.message("user", "Never push.")])
    codex.say("assistant", "ok")
    codex.row("event_msg", type="thread_rolled_back", num_turns=1)
    tools = [
        {"type": "function", "function": {"name": "f", "parameters": {"properties": {"a": {}}}}}
    ]
    return [
        claude.rows,
        codex.rows,
        MESSAGES,
        [{"model": "gpt-4o", "tools": tools, "messages": MESSAGES}],
    ]


@pytest.mark.parametrize("rows", fixtures()[:2])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_agents_rows_saved_as_one_array_read_the_same(rows, indent):
    def windows(session):
        (thread,) = session.threads
        return [[(s.section, s.block.text) for s in thread.window(c.number)] for c in thread.calls]

    session = load(json.dumps(rows, indent=indent).encode())
    assert windows(session) == windows(load(jsonl(rows)))
    assert len({call.line for call in session.threads[0].calls}) == (indent or 1)


@given(data=st.data())
def test_a_document_damaged_anywhere_gives_a_session_or_a_named_error(data):
    text = PRETTY + "\n" + PRETTY
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        junk = data.draw(st.text('{}[]",\\\n x', max_size=3))
        text = text[:at] + junk + text[at + data.draw(st.integers(0, 40)) :]
    with suppress(UnreadableLog):
        assert load(text.encode()).threads


@pytest.mark.parametrize("rows", fixtures())
@given(data=st.data())
def test_a_damaged_log_gives_a_session_or_a_named_error(rows, data):
    rows = copy.deepcopy(rows)
    for _ in range(data.draw(st.integers(1, 4))):
        holder = rows
        while holder:
            key = data.draw(
                st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
            )
            if not isinstance(holder[key], dict | list) or data.draw(st.integers(0, 3)) == 0:
                holder[key] = data.draw(
                    st.sampled_from([None, 7, -1.5, "", "x", [], {}, [[]], [{}], True])
                )
                holder[key] = copy.deepcopy(holder[key])
                break
            holder = holder[key]
    try:
        session = load(jsonl(rows))
    except UnreadableLog:
        return
    for report in (analyze(session), analyze(replay(session, Policy(window_tokens=30)))):
        assert all(
            sum(c.sections.values()) == c.input_tokens for t in report.threads for c in t.calls
        )
