"""Runs a log's messages, in order, through the context manager."""

from dataclasses import replace

from ctxcore.model import Band, Block, Call, Recorder, Rewind, Session, Swap, Thread
from ctxcore.pipeline.manager import ContextManager
from ctxcore.policy import Policy
from ctxcore.signals.wording import Phrases
from ctxcore.tokens import call_sizes


def replay(session: Session, policy: Policy | None = None) -> Session:
    """The session as it would have been sent under `policy`, had the model replied the same."""
    policy = policy or Policy()
    threads = tuple(replay_thread(thread, policy) for thread in session.threads)
    return replace(session, threads=threads, policy=policy)


def replay_thread(thread: Thread, policy: Policy) -> Thread:
    run = _Replay(thread, policy)
    returns_to = {event.events for event in thread.events if isinstance(event, Rewind)}
    saved = {0: run.manager.conversation.fork()}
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
                before, run.manager.conversation = (
                    run.manager.conversation,
                    saved[event.events].fork(),
                )
                run.rewind(before.in_order(), event.line)
    return run.finish()


class _Replay:
    def __init__(self, thread: Thread, policy: Policy) -> None:
        self._thread = thread
        self._unlogged = [size.unlogged_tokens for size in call_sizes(thread)]
        self._recorder = Recorder()
        self._tokens = dict(thread.tokens)
        self._pins_at = _where_said(policy.pins, thread)
        said = {pin for pins in self._pins_at.values() for pin in pins}
        standing = tuple(pin for pin in policy.pins if pin not in said)
        # The log's own fit, so that the blocks which the pipeline writes are counted like the rest.
        update = {"calibration": thread.calibration, "pins": standing}
        self.manager = ContextManager(policy.model_copy(update=update), thread.model)

    def feed(self, block: Block) -> None:
        self.manager.feed(block, self._tokens[block])
        for pin in self._pins_at.get(block, ()):
            self.manager.pin(pin)

    def swap(self, swap: Swap) -> None:
        conversation = self.manager.conversation
        old = [block for block in swap.old if block in conversation.places]
        for block in old:
            conversation.put(block, None)
        for block in swap.new:
            conversation.insert(block, self._tokens[block], Band.SYSTEM)
        if old:
            self._recorder.cut("replaced", swap.line, old, swap.new)

    def rewind(self, before: list[Block], line: int) -> None:
        conversation, recorder = self.manager.conversation, self._recorder
        self._tokens |= conversation.tokens
        for block in [block for block in recorder.places if block not in conversation.places]:
            recorder.put(block, None)
        for block, place in conversation.places.items():
            recorder.put(block, place)
        left = [b for b in before if b not in conversation.places and b in self._tokens]
        recorder.cut("rewind", line, left, conversation.places.keys() - before)

    def call(self, call: Call) -> None:
        recorder = self._recorder
        # A block can arrive and be cut within one step.
        fed = self.manager.conversation.tokens
        changes, losses, overflow = self.manager.step()
        for block, place in changes.items():
            if place:
                self._tokens[block] = self.manager.conversation.tokens[block]
            if place or block in recorder.places:
                recorder.put(block, place)
        for kind, left, entered in losses:
            self._tokens.update((block, fed[block]) for block in left)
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
            model=thread.model,
            tokens=self._tokens,
            calibration=thread.calibration,
        )


def _where_said(pins: tuple[str, ...], thread: Thread) -> dict[Block, list[str]]:
    """A pin acts from where its text was said, so a replay gets no credit for the future."""
    phrases, waiting = Phrases(pins), set(range(len(pins)))
    said: dict[Block, list[str]] = {}
    for event in thread.events:
        if waiting and isinstance(event, Block) and (held := phrases.held_by(event.text) & waiting):
            said[event] = [pins[index] for index in sorted(held)]
            waiting -= held
    return said
