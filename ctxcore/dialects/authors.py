"""Who really wrote a message with the user's role. Harnesses and tools use that role too."""

import re

from ctxcore.model import Author, Kind

_RESULT = re.compile(r"<(?:tool_response|tool_result|returncode)>|Observation ?\d*[:：]")
_OPENINGS: tuple[tuple[re.Pattern[str], Kind, Author], ...] = (
    (
        re.compile(
            r"This session is being continued from a previous conversation"
            r"|Another language model started to solve this problem"
            r"|You were originally given instructions from a user"
            r"|Here is a summary of the conversation to date"
            r"|\[Summary of \d+ earlier turns?"
        ),
        "summary",
        "harness",
    ),
    (re.compile(r"# AGENTS\.md instructions|<user_instructions>"), "system", "harness"),
    (re.compile(r"<teammate-message[ >]"), "text", "agent"),
    # Claude Code opens a built-in command with <command-name>, and one that the user sends to
    # the model with <command-message>.
    (
        re.compile(
            r"<(?:local-command-\w+|command-name|bash-(?:input|stdout|stderr)|ide_\w+"
            r"|(?:task|bash|agent)-notification|user-prompt-submit-hook|session-start-hook"
            r"|environment_context|subagent_notification|turn_aborted|skill|user_shell_command"
            r"|user_action)>"
            r'|</?image(?: name=[^>]*)?>\s*$|\{"task_id":'
            r"|\[Request interrupted by user|Caveat: The messages below|Stop hook feedback:"
            # A reminder with nothing after it; words that follow one are the user's.
            r"|<system-reminder>.*</system-reminder>\s*$",
            re.DOTALL,
        ),
        "text",
        "harness",
    ),
)


def classify_user_text(text: str, results_as_text: bool) -> tuple[Kind, Author]:
    opening = text.lstrip()
    if results_as_text and _RESULT.match(opening):
        return "tool_result", "tool"
    for pattern, kind, author in _OPENINGS:
        if pattern.match(opening):
            return kind, author
    return "text", "human"
