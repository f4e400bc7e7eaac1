"""Runs a log's messages, in order, through the context manager."""

from collections.abc import Iterable
from dataclasses import replace

from ctxcore.model import Band, Block, Call, Recorder, Rewind, Session, Swap, Thread
from ctxcore.pipeline.conversation import Conversation
from ctxcore.pipeline.manager import ContextManager
from ctxcore.policy import Policy
from ctxcore.signals.wording import Phrases
from ctxcore.tokens import TokenCounter, call_sizes


def replay(session: Session, policy: Policy | None = None) -> Session:
    """The session as it would have been sent under `policy`, had the model replied the same."""
    policy = policy or Policy()
    threads = tuple(replay_thread(thread, policy) for thread in session.threads)
    return replace(session, threads=threads, policy=policy)


def replay_thread(thread: Thread, policy: Policy) -> Thread:
    run = _Replay(_sized(thread), policy)
    returns_to = {event.events for event in thread.events if isinstance(event, Rewind)}
    saved: dict[int, Conversation] = {}
    for index, event in enumerate(thread.events):
        if index in returns_to:
            saved[index] = run.manager.conversation.fork()
        match event:
            case Block():
                run.feed(event)
            case Swap():
                run.swap(event)
            case Call():
                run.call(event)
            case Rewind():
                run.rewind(saved[event.events].fork(), event.line)
    return run.finish()


class _Replay:
    def __init__(self, thread: Thread, policy: Policy) -> None:
        self._thread = thread
        self._unlogged = [size.unlogged_tokens for size in call_sizes(thread)]
        self._recorder = Recorder()
        self._tokens: dict[Block, int] = {}
        """Every block that was in the window, in order of arrival, even one that no call saw."""
        self._pins_at = _where_said(policy.pins, thread)
        said = {pin for pins in self._pins_at.values() for pin in pins}
        standing = tuple(pin for pin in policy.pins if pin not in said)
        # The log's own fit, so that the blocks which the pipeline writes are counted like the rest.
        update = {"calibration": thread.calibration, "pins": standing}
        self.manager = ContextManager(policy.model_copy(update=update), thread.model)
        self._note(self.manager.conversation.places)

    def feed(self, block: Block) -> None:
        self._note([self.manager.feed(block, self._thread.tokens[block])])
        for pin in self._pins_at.get(block, ()):
            self.manager.pin(pin)
            self._note(self.manager.conversation.places)

    def swap(self, swap: Swap) -> None:
        conversation = self.manager.conversation
        old = [block for block in swap.old if block in conversation.places]
        for block in old:
            conversation.put(block, None)
        for block in swap.new:
            conversation.insert(block, self._thread.tokens[block], Band.SYSTEM)
        self._note(swap.new)
        if old:
            self._recorder.cut("replaced", swap.line, old, swap.new)

    def rewind(self, earlier: Conversation, line: int) -> None:
        abandoned, recorder = self.manager.conversation, self._recorder
        self.manager.conversation = earlier
        for block in [block for block in recorder.places if block not in earlier.places]:
            recorder.put(block, None)
        for block, place in earlier.places.items():
            recorder.put(block, place)
        left = [block for block in abandoned.in_order() if block not in earlier.places]
        back = [block for block in earlier.in_order() if block not in abandoned.places]
        recorder.cut("rewind", line, left, back)

    def call(self, call: Call) -> None:
        recorder = self._recorder
        changes, losses, overflow = self.manager.step()
        self._note(block for block, place in changes.items() if place)
        for block, place in changes.items():
            if place or block in recorder.places:
                recorder.put(block, place)
        for kind, left, entered in losses:
            recorder.cut(kind, call.line, left, entered)
        carried = self._unlogged[call.number - 1]
        reason = str(overflow) if overflow else None
        recorder.record(replace(call, usage=None, carried_tokens=carried, overflow=reason))

    def finish(self) -> Thread:
        thread = self._thread
        replayed = self._recorder.finish(thread.name, "replayed", thread.limit_tokens)
        return replace(
            replayed,
            events=thread.events,
            blocks=tuple(self._tokens),
            model=thread.model,
            starts_midway=thread.starts_midway,
            tokens={**thread.tokens, **self._tokens},
            calibration=thread.calibration,
        )

    def _note(self, blocks: Iterable[Block]) -> None:
        tokens = self.manager.conversation.tokens
        self._tokens.update((block, tokens[block]) for block in blocks)


def _sized(thread: Thread) -> Thread:
    """A thread that was built by hand may lack sizes."""
    counter = TokenCounter(thread.model, thread.calibration)
    fed = (event for event in thread.events if isinstance(event, Block))
    missing = {b: counter.block(b) for b in (*thread.blocks, *fed) if b not in thread.tokens}
    return replace(thread, tokens={**thread.tokens, **missing}) if missing else thread


def _where_said(pins: tuple[str, ...], thread: Thread) -> dict[Block, list[str]]:
    """A pin acts from where its text was said, so a replay gets no credit for the future.

    Every such place is listed, since a rewind can undo the first.
    """
    phrases = Phrases(pins)
    return {
        event: [pins[index] for index in sorted(held)]
        for event in thread.events
        if pins and isinstance(event, Block) and (held := phrases.held_by(event.text))
    }
