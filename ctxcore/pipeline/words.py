"""What gives way among the user's old messages, least worth first.

Each function stops as soon as `needed()` is false, and none touches the newest input.
"""

from collections.abc import Callable

from ctxcore.model import Block
from ctxcore.pipeline.conversation import Conversation
from ctxcore.pipeline.edits import Editor
from ctxcore.pipeline.limits import Limits
from ctxcore.signals.rules import find_rules

Needed = Callable[[], bool]
Message = list[Block]
"""One message's blocks, as they arrived. They leave together, since the first has the framing."""

# A message longer than this is a paste: its rules outrank the rest of it.
_SHORT_MESSAGE_TOKENS = 200
_PASTE_OPENING_CHARS = 200


def bound_words(editor: Editor, limits: Limits) -> None:
    """Hold the user's old messages to their limits."""
    conversation = editor.conversation
    if not limits.policy.keep_user_words:
        _drop(editor, _messages(conversation, list(conversation.words)), lambda: True)
        return
    most = limits.words(conversation)
    if conversation.word_tokens > most.pastes:
        messages = old_messages(conversation)
        cut_pastes(editor, messages, lambda: conversation.word_tokens > most.pastes)
        drop_remarks(editor, messages, lambda: conversation.word_tokens > most.remarks)
        drop_rules(editor, messages, lambda: conversation.word_tokens > most.rules)


def old_messages(conversation: Conversation) -> list[Message]:
    """The messages of the turns that have left, less the task."""
    return [
        m
        for m in _messages(conversation, list(conversation.words))
        if not _is_task(conversation, m)
    ]


def all_messages(conversation: Conversation) -> list[Message]:
    """Those, the task, and the messages of the turns still in the window."""
    recent = (block.original for block in conversation.blocks_of(conversation.turns))
    return _messages(conversation, [*conversation.words, *(b for b in recent if b.is_input)])


def cut_pastes(editor: Editor, messages: list[Message], needed: Needed) -> None:
    """Stub attachments, and cut long texts to their opening and their rules. The task is last."""
    conversation = editor.conversation
    for message in sorted(messages, key=lambda message: _is_task(conversation, message)):
        for block in message:
            if conversation.shown.get(block) is not block or not needed():
                continue
            if block.kind == "media":
                editor.stub(block, "user_words")
            elif conversation.tokens[block] > _SHORT_MESSAGE_TOKENS:
                editor.keep_only_rules(block, _PASTE_OPENING_CHARS)


def drop_remarks(editor: Editor, messages: list[Message], needed: Needed) -> None:
    """Drop what was said again later, then what is left of pastes, then what holds no rule."""
    if not needed():
        return
    conversation = editor.conversation
    messages = [message for message in messages if not _is_task(conversation, message)]
    newest = {_content(message): message for message in messages}
    _drop(editor, [m for m in messages if newest[_content(m)] is not m], needed)
    remarks = [message for message in messages if not any(map(find_rules, message))]
    remarks.sort(key=lambda message: all(conversation.shown.get(b) is b for b in message))
    _drop(editor, remarks, needed)


def drop_rules(editor: Editor, messages: list[Message], needed: Needed) -> None:
    """Cut messages to their bare rules, then drop preferences, firm rules and the task."""
    if not needed():
        return
    conversation = editor.conversation

    def worth(message: Message) -> tuple[bool, bool]:
        firm = any(rule.firm for block in message for rule in find_rules(block))
        return _is_task(conversation, message), firm

    ranked = sorted(messages, key=worth)
    for block in (block for message in ranked for block in message):
        if block in conversation.shown and find_rules(block) and needed():
            editor.keep_only_rules(conversation.shown[block], 0)
    _drop(editor, ranked, needed)


def _messages(conversation: Conversation, blocks: list[Block]) -> list[Message]:
    newest = {block.original for block in conversation.inputs.newest}
    messages: list[Message] = []
    for block in blocks:
        if block in newest:
            continue
        if block.opens or not messages or messages[-1][-1].line != block.line:
            messages.append([])
        messages[-1].append(block)
    return messages


def _drop(editor: Editor, messages: list[Message], needed: Needed) -> None:
    shown = editor.conversation.shown
    for message in messages:
        if not needed():
            return
        for block in message:
            if block in shown:
                editor.remove(shown[block], "user_words")


def _is_task(conversation: Conversation, message: Message) -> bool:
    block = conversation.shown.get(message[0])
    return block is not None and conversation.places[block].section == "task"


def _content(message: Message) -> tuple[str, ...]:
    return tuple(block.text or block.part for block in message)
