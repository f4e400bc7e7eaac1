"""Files as people save them, and files that are no log."""

import copy
import gzip
import json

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
