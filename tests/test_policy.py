import pytest

from ctxcore import Policy
from ctxcore.model import Calibration, InvalidPolicy
from ctxcore.policy import PRESETS


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_policy_survives_its_file(name, encoding, tmp_path):
    policy = Policy.preset(name).changed(
        pins=['别动 "config/"'], calibration=Calibration(per_token=1.2)
    )
    (tmp_path / "p.toml").write_text(policy.to_toml(), encoding=encoding)
    assert Policy.load(tmp_path / "p.toml") == policy


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("layered-8k", [800, 1_200, 1_600, 1_200, 2_000]),
        ("handoff-200k", [24_000, 6_000, 60_000, 30_000, 80_000]),
    ],
)
def test_the_method_presets_have_their_exact_budgets(name, tokens):
    policy = Policy.preset(name)
    assert [round(share * policy.room_tokens) for share in policy.shares().values()] == tokens


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("window = 5", "window: extra"),
        ("window_tokens = 0", "window_tokens"),
        ("window_tokens = ", "not TOML"),
        ("[[budgets]]\nsections = ['system']\nshare = 1", "exactly one budget"),
    ],
)
def test_a_wrong_file_names_its_fault(text, cause, tmp_path):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InvalidPolicy, match=cause):
        Policy.load(tmp_path / "p.toml")
