import pytest

from ctxcore import Policy, analyze, load, replay
from tests.logs import CodexLog, jsonl, texts


def started():
    log = CodexLog()
    log.say("user", "# AGENTS.md instructions for /srv\nRun the tests.")
    log.say("user", "<environment_context>zsh</environment_context>")
    log.say("user", "Never push to main.")
    return log


@pytest.mark.parametrize("order", ["tco", "cto", "cot", "cotr"])
def test_usage_joins_its_call_wherever_it_is_logged(order):
    log = started()
    for call_id, tokens in (("a", 900), ("b", 950)):
        for step in order:
            {
                "t": lambda tokens=tokens: log.count(tokens),
                "c": lambda call_id=call_id: log.call(call_id),
                "o": lambda call_id=call_id: log.output(call_id, "ok"),
                "r": lambda: log.rows.append(log.rows[-1]),
            }[step]()
    thread = log.thread()
    assert [call.usage.input_tokens for call in thread.calls] == [900, 950]
    assert thread.limit_tokens == 50_000


def test_injected_text_is_not_the_users():
    log = started()
    log.say("assistant", "ok")
    assert [s.section for s in log.thread().window(1)] == ["system", "system", "history", "task"]


def test_an_encrypted_summary_leaves_a_missing_rule_unsure():
    log = started()
    log.say("assistant", "ok")
    log.say("user", "go on")
    kept = [log.message("user", "go on"), {"type": "compaction", "encrypted_content": "x" * 9000}]
    log.row("compacted", message="", replacement_history=kept)
    log.say("assistant", "done")
    session = log.session()
    assert texts(session.threads[0], 2) == ["You edit code.", "go on", ""]
    assert "go on" not in [block.text for block in session.threads[0].cuts[0].left]
    report = analyze(session).threads[0]
    assert [change.state for change in report.rules[0].life] == ["verbatim", "unsure"]
    assert report.cuts[0].replacement_tokens is None


def test_an_old_compaction_keeps_the_users_messages_and_adds_the_summary():
    log = started()
    log.call("a")
    log.output("a", "output")
    log.row("compacted", message="Ran a command.")
    log.say("assistant", "done")
    assert texts(log.thread(), 2)[-2:] == ["Never push to main.", "Ran a command."]


def test_a_replay_skips_instructions_that_are_injected_again():
    log = started()
    log.say("developer", "<permissions>\nread only")
    log.say("assistant", "ok")
    log.row("compacted", message="s", replacement_history=[])
    log.say("developer", "<permissions>\nread only, still")
    log.say("assistant", "done")
    session = log.session()
    assert "<permissions>\nread only, still" in texts(session.threads[0], 2)
    replayed = texts(replay(session, Policy()).threads[0], 2)
    assert [text for text in replayed if "permissions" in text] == ["<permissions>\nread only"]


def test_a_rollback_removes_the_last_user_turns():
    log = started()
    log.say("assistant", "one")
    log.say("user", "wrong turn")
    log.say("assistant", "two")
    log.row("event_msg", type="thread_rolled_back", num_turns=1)
    log.say("user", "right turn")
    log.say("assistant", "three")
    assert texts(log.thread(), 3)[-3:] == ["Never push to main.", "one", "right turn"]


def test_output_past_the_truncation_policy_is_shown_as_it_was_sent():
    log = started()
    log.call("a")
    log.output("a", "A" * 1000 + "Z" * 1000)
    log.say("assistant", "done")
    assert texts(log.thread(), 2)[-1] == "A" * 240 + "…380 tokens truncated…" + "Z" * 240


def test_a_changed_system_prompt_replaces_the_old_one_in_both_sessions():
    log = started()
    log.say("assistant", "one")
    log.row("session_meta", base_instructions={"text": "You review code."})
    log.say("assistant", "two")
    session = log.session()
    for thread in (session.threads[0], replay(session, Policy()).threads[0]):
        assert "You edit code." not in texts(thread, 2)
        assert "You review code." in texts(thread, 2)
        assert [cut.kind for cut in thread.cuts] == ["replaced"]


def test_the_oldest_files_have_bare_items():
    rows = [{"id": "x", "instructions": None}, {"record_type": "state"}]
    rows += [CodexLog.message("user", "hi"), CodexLog.message("assistant", "hello")]
    session = load(jsonl(rows))
    assert (session.format, session.warnings, texts(session.threads[0], 1)) == ("codex", (), ["hi"])
