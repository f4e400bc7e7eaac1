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


def test_a_legacy_file_is_known_by_its_header_alone():
    rows = [{"id": "x", "timestamp": "t", "instructions": None}, CodexLog.message("user", "hi")]
    assert load(jsonl(rows)).format == "codex"


def played(steps):
    """A number is a usage event, `|` a turn_context, `c` a call, `o` its output, `a` an answer."""
    log = started()
    actions = {
        "|": lambda: log.row("turn_context"),
        "c": lambda: log.call("id"),
        "o": lambda: log.output("id", "ok"),
        "a": lambda: log.say("assistant", "done"),
        "u": lambda: log.say("user", "go on"),
        "notice": lambda: log.say("user", "Warning: too many processes are open."),
        "compacted": lambda: log.row("compacted", message="the summary"),
    }
    for step in steps.split():
        log.count(int(step)) if step.isdigit() else actions[step]()
    return log.thread()


@pytest.mark.parametrize(
    ("steps", "usage"),
    [
        pytest.param("| 90 c o c o | 95 a", [90, 95], id="parallel calls, each with its result"),
        pytest.param("| c o | 95 c o | 99 a", [None, 95, 99], id="a call without usage"),
        pytest.param("| 90 u | 95 a", [90, 95], id="interrupted before its items were written"),
        pytest.param("| 90 a | 99 compacted u | 20 a", [90, 99, 20], id="summariser, usage first"),
        pytest.param("c 90 o | 99 compacted | a 20", [90, 99, 20], id="summariser, usage only"),
        pytest.param("a 90 a 99 compacted u a 20", [90, 99, 20], id="summariser with its reply"),
        pytest.param("c notice 90 o a 95", [90, 95], id="a notice before the usage"),
        pytest.param("a 80 u | 85 c o 90 a 95", [80, 90, 95], id="an earlier call's, restated"),
    ],
)
def test_each_call_has_its_own_usage(steps, usage):
    assert [call.usage and call.usage.input_tokens for call in played(steps).calls] == usage


def test_the_summariser_sees_the_history_that_the_next_call_lacks():
    thread = played("c 90 o | 99 compacted | a 20")
    assert [call.line for call in thread.calls] == [6, 10, 13]
    assert [(cut.kind, cut.call) for cut in thread.cuts] == [("compaction", 3)]
    assert texts(thread, 2)[-1] == "ok"
    assert texts(thread, 3) == [*texts(thread, 1), "the summary"]


@pytest.mark.parametrize(("opening", "kept"), [("", 2), ("Another language model started. ", 1)])
def test_only_the_oldest_versions_carry_a_summary_past_the_next_compaction(opening, kept):
    log = started()
    for summary in ("one", "two"):
        log.row("compacted", message=opening + summary)
        log.say("assistant", "ok")
    summaries = [s.block.text for s in log.thread().window(2) if s.section == "summary"]
    assert summaries == [opening + "one", opening + "two"][-kept:]


def test_an_old_compaction_cuts_the_message_that_does_not_fit_and_drops_those_before():
    log = started()
    log.say("user", "A" * 50_000 + "Z" * 50_000)
    for _ in range(2):
        log.row("compacted", message="Another language model started.")
        log.say("assistant", "ok")
    thread = log.thread()
    assert texts(thread, 1)[3:-1] == ["A" * 40_000 + "…5000 tokens truncated…" + "Z" * 40_000]
    assert [len(thread.window(call)) for call in (1, 2)] == [5, 5]
    assert [block.line for block in thread.cuts[0].left] == [5, 6]


def inputs(log):
    log.say("assistant", "ok")
    return [(block.author, block.text) for block in log.thread().blocks if block.is_input]


def test_an_unknown_tag_is_the_harnesss_unless_the_user_sent_it():
    log = CodexLog()
    log.say("user", '<goal_context id="1">Keep going.</goal_context>')
    log.say("user", "<task>Fix it.</task>")
    log.row("event_msg", type="user_message", message="<task>Fix it.</task>")
    assert inputs(log) == [("human", "<task>Fix it.</task>")]


def test_the_editors_context_is_not_the_users_words():
    log = CodexLog()
    text = "# Context from my IDE setup:\n\n# Never edit this\n\n## My request for Codex:\nwhy?"
    log.say("user", text)
    log.row("compacted", message="", replacement_history=[log.message("user", text)])
    assert inputs(log) == [("human", "why?")]
    assert text in "".join(texts(log.thread(), 1))


@pytest.mark.parametrize(("forked_from", "first"), [("01", "human"), (None, "agent")])
def test_a_sub_agents_prompts_are_its_parents_from_the_fork_on(forked_from, first):
    log = CodexLog()
    log.rows[0]["payload"] |= {
        "id": "05",
        "forked_from_id": forked_from,
        "source": {"subagent": {}},
    }
    log.row("session_meta", id="01", source="cli")
    for turn in ("02", "06"):
        log.row("turn_context", turn_id=turn)
        log.say("user", turn)
    assert inputs(log) == [(first, "02"), ("agent", "06")]
