import json

import pytest

from ctxcore import analyze, load
from tests.logs import assistant, chat, jsonl, texts, tool_turn, user

MESSAGES = [user("hi"), *tool_turn("a", "contents"), assistant("done"), user("thanks")]


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (json.dumps(MESSAGES).encode(), [1, 1, 1]),
        (json.dumps({"messages": MESSAGES}).encode(), [1, 1, 1]),
        (jsonl([{"_type": "metadata"}, *MESSAGES]), [3, 5, 6]),
        (json.dumps(MESSAGES, indent=1).encode(), [6, 25, 29]),
    ],
)
def test_each_container_gives_the_same_calls_at_their_own_lines(data, lines):
    session = load(data)
    (thread,) = session.threads
    assert (session.format, session.warnings, thread.windows) == ("openai-chat", (), "assumed")
    assert [call.line for call in thread.calls] == lines
    assert [call.pending for call in thread.calls] == [False, False, True]


@pytest.mark.parametrize("wrap", [lambda m: {"messages": m}, lambda m: m])
def test_a_conversation_a_line_gives_a_thread_each_in_order(wrap):
    session = load(jsonl(wrap([user(text), assistant("ok")]) for text in "abc"))
    assert [texts(thread, 1) for thread in session.threads] == [["a"], ["b"], ["c"]]


def test_the_first_human_message_is_the_task_and_the_newest_is_current():
    thread = chat(user("a"), assistant("x"), user("b"), assistant("y"), user("c")).threads[0]
    assert [s.section for s in thread.window(2)] == ["task", "history", "current"]
    assert [s.section for s in thread.window(3)] == ["task", *["history"] * 3, "current"]
    assert not thread.cuts


def test_an_anthropic_request_splits_a_result_from_the_users_text():
    use = {"type": "tool_use", "id": "t", "name": "find", "input": {"q": 1}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "r"}]}
    session = chat(
        user("hi"),
        assistant([use]),
        user([result, {"type": "text", "text": "and now?"}]),
        system="Be brief.",
        tools=[{"name": "find", "input_schema": {"type": "object"}}],
        model="claude-sonnet-4-5",
    )
    assert session.format == "anthropic"
    assert [stay.section for stay in session.threads[0].window(2)] == [
        *("system", "tool_definitions", "task", "tool_results", "tool_results", "current")
    ]
    assert analyze(session).threads[0].calls[-1].counted == "estimated"


def test_a_reused_id_pairs_with_the_latest_call():
    thread = chat(
        user("hi"), *tool_turn("x", "1", "first"), *tool_turn("x", "2", "second")
    ).threads[0]
    assert [b.answers.name for b in thread.blocks if b.answers] == ["first", "second"]


def test_the_legacy_function_call_pairs_by_name():
    call = {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}}
    thread = chat(user("hi"), call, {"role": "function", "name": "f", "content": "r"}).threads[0]
    assert thread.blocks[-1].answers is thread.blocks[-2]


def test_consecutive_replies_are_one_call_unless_their_author_differs():
    replies = [assistant("a"), assistant("b"), assistant("c") | {"name": "critic"}]
    assert len(chat(user("hi"), *replies).threads[0].calls) == 2


def test_an_observation_with_the_users_role_is_a_tools():
    thread = chat(user("hi"), assistant("Action: x"), user("Observation: never do it")).threads[0]
    assert thread.window(2)[-1].section == "tool_results"


def test_a_toolbench_run_is_its_last_step():
    run = {"train_messages": [MESSAGES[:2], MESSAGES[:4]], "function": [{"name": "read_file"}]}
    (thread,) = load(jsonl([{"answer_generation": run}])).threads
    assert (len(thread.calls), texts(thread, 1)) == (2, ['{"name":"read_file"}', "hi"])


def test_a_series_of_requests_is_pointed_out():
    session = load(jsonl([{"messages": MESSAGES[:3]}, {"messages": MESSAGES}]))
    assert [(each.line, "requests" in each.message) for each in session.warnings] == [(2, True)]


def test_a_servers_compaction_block_replaces_the_messages_before_it():
    reply = [{"type": "compaction", "content": "so far"}, {"type": "text", "text": "next"}]
    thread = chat(user("hi"), assistant(reply), user("more"), system="Be brief.").threads[0]
    assert texts(thread, 2) == ["Be brief.", "so far", "next", "more"]
    assert [(cut.kind, cut.call) for cut in thread.cuts] == [("compaction", 2)]


@pytest.mark.parametrize("key", ["reasoning_content", "reasoning"])
def test_a_vendors_reasoning_is_thinking(key):
    thread = chat(user("hi"), assistant("yes") | {key: "hmm"}).threads[0]
    assert (thread.blocks[1].kind, thread.blocks[1].text) == ("thinking", "hmm")


def test_calls_that_share_an_id_in_one_reply_pair_in_order():
    (first, one), (second, two) = tool_turn("0", "1", "first"), tool_turn("0", "2", "second")
    first["tool_calls"] += second["tool_calls"]
    thread = chat(user("hi"), first, one, two).threads[0]
    assert [b.answers.name for b in thread.blocks if b.answers] == ["first", "second"]
