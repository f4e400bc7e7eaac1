import pytest

from ctxcore import analyze
from tests.logs import ClaudeLog, texts


def started():
    log = ClaudeLog()
    log.user("fix the build")
    return log


def humans(thread):
    return [(block.line, block.text) for block in thread.blocks if block.author == "human"]


def test_rows_that_share_an_id_are_one_call_with_the_last_usage():
    log = started()
    log.reply("looking", id="m", usage={"input_tokens": 0})
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 100}
    log.use("a", id="m", usage=usage)
    log.reply("No response requested.", model="<synthetic>")
    (call,) = log.thread().calls
    assert (call.line, call.usage.input_tokens) == (2, 125)


def test_parallel_results_on_side_branches_are_in_the_window():
    log = started()
    first = log.use("a", id="m")
    second = log.use("b", id="m")
    log.result("b", "result b", parent=second)
    log.result("a", "result a", parent=first)
    log.reply("done")
    thread = log.thread()
    assert texts(thread, 2)[-2:] == ["result b", "result a"]
    assert len(thread.window(2)) == 5
    assert not thread.cuts


def test_a_rewind_takes_the_abandoned_branch_out():
    log = started()
    fork = log.reply("ok")
    log.user("use tabs")
    log.reply("tabs it is")
    log.user("use spaces", parent=fork)
    log.reply("spaces it is")
    thread = log.thread()
    assert texts(thread, 3) == ["fix the build", "ok", "use spaces"]
    (cut,) = thread.cuts
    assert (cut.kind, cut.call, cut.line) == ("rewind", 3, 5)
    assert [block.text for block in cut.left] == ["use tabs", "tabs it is"]


def test_a_rewind_past_a_compaction_brings_the_history_back():
    log = started()
    fork = log.reply("ok")
    log.compact("summary")
    log.reply("going on")
    log.user("again", parent=fork)
    log.reply("fine")
    assert texts(log.thread(), 3) == ["fix the build", "ok", "again"]


@pytest.mark.parametrize("logical", [..., "not-in-the-file", None])
def test_a_compaction_replaces_everything_even_a_result_no_call_saw(logical):
    log = started()
    log.use("a")
    log.result("a", "late result")
    log.compact("the summary", logical)
    log.reply("going on")
    thread = log.thread()
    (cut,) = thread.cuts
    assert (cut.kind, cut.call, cut.line, cut.left[-1].text) == ("compaction", 2, 4, "late result")
    assert [(s.section, s.block.text) for s in thread.window(2)] == [("summary", "the summary")]


@pytest.mark.parametrize("listed", [True, False])
def test_a_preserved_tail_follows_the_summary_and_is_no_cut(listed):
    log = started()
    log.reply("ok")
    head = log.user("now the tests")
    tail = log.reply("on it")
    kept = {"preservedMessages": {"uuids": [head, tail]}} if listed else {}
    log.compact("summary", preservedSegment={"headUuid": head, "tailUuid": tail}, **kept)
    log.user("and the docs", parent=tail)
    log.reply("sure")
    thread = log.thread()
    assert texts(thread, 3) == ["summary", "now the tests", "on it", "and the docs"]
    assert [[block.text for block in cut.left] for cut in thread.cuts] == [["fix the build", "ok"]]


def test_a_microcompaction_blanks_only_the_named_results():
    log = started()
    for name in "ab":
        log.use(name)
        log.result(name, f"result {name}")
    log.row(
        "system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["a"]}
    )
    log.reply("done")
    thread = log.thread()
    assert "result a" in texts(thread, 2)
    assert texts(thread, 3)[2::2] == ["[Old tool result content cleared]", "result b"]
    assert [cut.kind for cut in thread.cuts] == ["microcompaction"]


@pytest.mark.parametrize("agent", [{"agentId": "x"}, {}])
def test_a_sub_agent_has_its_own_thread_and_its_brief_is_its_task(agent):
    log = started()
    fork = log.use("a", name="Task")
    log.user("find the flaky test", parent=None, isSidechain=True, **agent)
    log.reply("found it", isSidechain=True, **agent)
    log.result("a", "found it", parent=fork)
    log.reply("thanks")
    main, sub = log.session().threads
    assert (main.name, len(main.calls), len(sub.calls)) == ("main", 2, 1)
    assert [(s.section, s.block.author) for s in sub.window(1)] == [("task", "agent")]
    assert "find the flaky test" not in texts(main, 2)


@pytest.mark.parametrize("logged_again", [False, True])
def test_a_prompt_typed_mid_turn_enters_once_when_it_is_delivered(logged_again):
    log = started()
    log.queue("enqueue", "skip the linter")
    log.use("a")
    log.result("a", "x")
    log.queue("remove")
    if logged_again:
        log.row("attachment", attachment={"type": "queued_command", "prompt": "skip the linter"})
    log.reply("ok")
    thread = log.thread()
    assert [texts(thread, call).count("skip the linter") for call in (1, 2)] == [0, 1]
    assert thread.window(2)[-1].section == "current"


def test_a_queued_prompt_that_was_taken_back_never_enters():
    log = started()
    log.queue("enqueue", "oops")
    log.queue("popAll")
    log.queue("remove")
    log.reply("ok")
    assert humans(log.thread()) == [(1, "fix the build")]


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("The user doesn't want to proceed. To go on, the user said:\nno commits", ["no commits"]),
        (
            'User has answered your questions: "Run e2e?"="No". You can now continue with them.',
            ['"Run e2e?"="No"'],
        ),
        (
            'The user answered: "Push?"="Never". Read the answers carefully — they may differ.',
            ['"Push?"="Never"'],
        ),
        ("The user doesn't want to proceed with this tool use. STOP.", []),
        ("12: log('the user said: hello')", []),
    ],
)
def test_the_humans_words_inside_a_result(result, said):
    log = started()
    log.use("a")
    log.result("a", result)
    log.reply("ok")
    thread = log.thread()
    assert humans(thread)[1:] == [(3, text) for text in said]
    assert sum(map(len, texts(thread, 2)[2:])) == len(result)


def test_harness_rows_with_the_users_role_are_not_the_task():
    log = ClaudeLog()
    log.user("Always read the skill first.", isMeta=True)
    log.user("<command-name>/clear</command-name>")
    log.user("done", origin={"kind": "task-notification"})
    log.user(
        [
            {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"},
            {"type": "text", "text": "fix it"},
        ]
    )
    log.reply("ok")
    assert [stay.section for stay in log.thread().window(1)] == ["history"] * 4 + ["task"]


def test_a_lost_row_does_not_lose_the_history_above_it():
    log = started()
    log.reply("ok")
    log.user("more", parent="missing")
    log.reply("sure")
    assert texts(log.thread(), 2) == ["fix the build", "ok", "more"]


def test_a_cycle_of_parents_loads():
    log = ClaudeLog()
    log.user("hello", parent="u2")
    log.reply("hi", parent="u1")
    session = log.session()
    assert texts(session.threads[0], 1) == ["hello"]
    assert "the start of the conversation" in analyze(session).threads[0].lacks


def test_rows_that_a_fork_repeats_count_once():
    log = started()
    log.reply("ok")
    log.rows += log.rows[:]
    log.user("more")
    log.reply("sure")
    thread = log.thread()
    assert (len(thread.calls), thread.cuts) == (2, ())


def test_redacted_ids_do_not_merge_calls():
    log = started()
    log.use("REDACTED", id="REDACTED", usage={"input_tokens": 100})
    log.result("REDACTED", "one")
    log.use("REDACTED", id="REDACTED", usage={"input_tokens": 150})
    log.result("REDACTED", "two")
    log.reply("done", id="REDACTED", usage={"input_tokens": 200})
    assert [len(log.thread().window(call)) for call in (1, 2, 3)] == [1, 3, 5]


def test_a_result_written_before_its_call_still_follows_it():
    log = started()
    log.use("a")
    log.result("a", "quick error")
    log.reply("retrying")
    log.rows[1:3] = log.rows[2], log.rows[1]
    thread = log.thread()
    _, call, result = (stay.block for stay in thread.window(2))
    assert (call.line, result.line, result.answers) == (3, 2, call)
    assert (texts(thread, 1), thread.cuts) == (["fix the build"], ())


def test_a_queued_prompt_enters_where_its_attachment_is_even_if_the_queue_says_earlier():
    log = started()
    log.queue("enqueue", "skip the linter")
    log.queue("remove")
    log.use("a")
    log.result("a", "x")
    log.row("attachment", attachment={"type": "queued_command", "prompt": "skip the linter"})
    log.reply("ok")
    thread = log.thread()
    assert humans(thread)[1:] == [(6, "skip the linter")]
    assert texts(thread, 1) == ["fix the build"]


def test_a_preserved_tail_survives_a_boundary_above_it_and_a_rewind_to_it():
    log = started()
    summarised = log.reply("ok")
    head = log.user("now the tests")
    tail = log.reply("on it")
    log.compact("summary", summarised, preservedSegment={"headUuid": head, "tailUuid": tail})
    for prompt in ("and the docs", "no, the changelog"):
        log.user(prompt, parent=tail)
        log.reply("sure")
    thread = log.thread()
    assert texts(thread, 4) == ["summary", "now the tests", "on it", "no, the changelog"]
    assert [(cut.kind, cut.call) for cut in thread.cuts] == [("compaction", 3), ("rewind", 4)]


def test_two_sealed_thoughts_in_one_reply_are_both_kept():
    log = started()
    for signature in "ab":
        log.reply({"type": "thinking", "thinking": "", "signature": signature}, id="m")
    assert [block.kind for block in log.thread().blocks] == ["text", "thinking", "thinking"]


@pytest.mark.parametrize(
    ("text", "author"),
    [("Observation: it hangs", "human"), ('<teammate-message teammate_id="a">go', "agent")],
)
def test_the_author_of_a_prompt(text, author):
    log = ClaudeLog()
    log.user(text)
    log.reply("ok")
    assert log.thread().blocks[0].author == author


def test_a_reply_comes_whole_before_its_results():
    log = started()
    for name in "ab":
        log.use(name, id="m")
        log.result(name, "x")
    log.reply("done")
    assert [stay.block.line for stay in log.thread().window(2)] == [1, 2, 4, 3, 5]
