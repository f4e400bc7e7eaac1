import pytest

from ctxcore.model import Block
from ctxcore.signals.rules import find_rules
from ctxcore.signals.wording import Phrases


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Thanks. Don’t touch v1.2/api.py. What next?", ["Don’t touch v1.2/api.py."]),
        ("- use pnpm, not npm\n- run it", ["use pnpm, not npm"]),
        ("好的。退款只能原路退回。谢谢", ["退款只能原路退回。"]),
        ('"Run e2e?"="No, skip", "Branch?"="Yes"', ['"Run e2e?"="No, skip"']),
        ("I don't understand this", []),
        ("see this:\n```\nyou must never call free twice\n```", []),
        ("ValueError: size must be positive", []),
        ("这两个有什么区别", []),
    ],
)
def test_rules_in_a_message(text, rules):
    assert [rule.text for rule in find_rules(Block("text", "human", "user", text))] == rules


def test_only_the_user_gives_rules():
    assert not find_rules(Block("text", "harness", "user", "Never do that."))


@pytest.mark.parametrize(
    ("rule", "text", "held"),
    [
        ("Leave `config/` alone.", 'He said "leave config/\n alone", twice', True),
        ("不要打电话", "用户说不要打电话给他", True),
        ("the limit is 500", "the limit is 5000", False),
        ("the limit is 500", "the limit is 500,000", False),
        ("use Redis", "don't use Redis", False),
        ("safe mode", "unsafe mode", False),
        ("", "anything", False),
    ],
)
def test_verbatim(rule, text, held):
    assert bool(Phrases([rule]).held_by(text)) == held
