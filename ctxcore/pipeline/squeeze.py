"""The last resort, for a window that is over the room with every old turn gone.

The system prompt, tool definitions, pins, the newest input and signed thinking never give way.
The rest does in this order, each only as far as it must:

1. the user's old pastes and attachments;
2. the newest results, arguments and reply, the longest first, down to a useful size;
3. the summary;
4. the user's old messages that hold no rule;
5. what cannot be cut by degrees: images in the newest results, a long message just before the
   newest, a long task. Where 3 and 4 could not be enough, this goes first and spares them;
6. the newest results, down to a marker;
7. the user's rules, and last the task.
"""

from collections.abc import Collection

from ctxcore.model import SECTIONS, Block, Section
from ctxcore.pipeline import words
from ctxcore.pipeline.allowance import Claim, divide
from ctxcore.pipeline.conversation import Conversation
from ctxcore.pipeline.edits import Editor, can_trim
from ctxcore.pipeline.limits import Limits

# Below this a result is of no use, so the summary and old words make way for it first.
_USEFUL_RESULT_TOKENS = 200


def squeeze(editor: Editor, limits: Limits) -> None:
    conversation = editor.conversation

    def excess() -> int:
        return conversation.totals.total() - limits.room

    while excess() > 0 and len(conversation.turns) > conversation.unread_turns():
        editor.fold_oldest_turn()
    editor.rewrite_summary(limits.summary(conversation))
    old = words.old_messages(conversation)
    words.cut_pastes(editor, old, lambda: excess() > 0)

    # Step 2 is only counted here, and done after step 5, which can free more than it must.
    sizes = (conversation.tokens[block] for block in _trimmable(conversation, SECTIONS))
    slack = sum(max(0, size - _USEFUL_RESULT_TOKENS) for size in sizes)
    spare = conversation.summary_tokens + conversation.word_tokens
    _cut_wholes(editor, lambda: excess() > slack + spare)
    editor.rewrite_summary(conversation.summary_tokens - max(0, excess() - slack))
    words.drop_remarks(editor, old, lambda: excess() > slack)
    _cut_wholes(editor, lambda: excess() > slack)
    trim_unread(editor, excess(), SECTIONS)

    trim_unread(editor, excess(), SECTIONS, least_tokens=0)
    # An even cut falls short where a block's marker is larger than its part.
    for block in _trimmable(conversation, SECTIONS):
        editor.trim(block, max(0, conversation.tokens[block] - excess()))
    every = words.all_messages(conversation)
    words.drop_remarks(editor, every, lambda: excess() > 0)
    words.drop_rules(editor, every, lambda: excess() > 0)


def trim_unread(
    editor: Editor,
    excess_tokens: int,
    sections: Collection[Section],
    least_tokens: int = _USEFUL_RESULT_TOKENS,
) -> None:
    """Take `excess_tokens` from the longest blocks of the newest turns."""
    if excess_tokens <= 0:
        return
    blocks = _trimmable(editor.conversation, sections)
    sizes = [editor.conversation.tokens[block] for block in blocks]
    claims = [Claim(1, min(size, least_tokens), size) for size in sizes]
    for block, cap in zip(blocks, divide(sum(sizes) - excess_tokens, claims), strict=True):
        editor.trim(block, cap)


def _cut_wholes(editor: Editor, needed: words.Needed) -> None:
    for block in editor.conversation.unread_blocks():
        if block.kind == "media" and not block.is_input and needed():
            editor.stub(block)
    if needed():
        words.cut_pastes(editor, words.all_messages(editor.conversation), needed)


def _trimmable(conversation: Conversation, sections: Collection[Section]) -> list[Block]:
    return [
        block
        for block in conversation.unread_blocks()
        if can_trim(block) and conversation.places[block].section in sections
    ]
