import time

import pytest

from ctxcore.export import render
from ctxcore.export.redact import redact, redact_text

BODY = "Zq7" + "Xw9Kp2" * 6
PREFIXES = [
    *("sk" + tail for tail in ("-", "-proj-", "-ant-api03-", "_live_")),
    *("gh" + "p_", "github" + "_pat_", "gl" + "pat-", "xox" + "b-12-", "AI" + "za", "ya" + "29."),
    *("hf" + "_", "npm" + "_", "gsk" + "_", "xai" + "-", "SG" + ".", "LT" + "AI", "wh" + "sec_"),
]
PEM = "PRIVATE" + " KEY-----"
MASKED = [
    *((f"用{prefix}{BODY}吧", "用[redacted]吧") for prefix in PREFIXES),
    ("id AK" + "IA" + "ZQ7XW9KP2ZQ7XW9K.", "id [redacted]."),
    ("ey" + f"J{BODY}.{BODY}.{BODY} expired", "[redacted] expired"),
    (f"send Bearer {BODY}.", "send Bearer [redacted]."),
    ("Authorization: Basic " + "Zq7Xw9==", "Authorization: Basic [redacted]"),
    ("DB_PASSWORD=" + "Zq7!x; go", "DB_PASSWORD=[redacted]; go"),
    ('{"client_secret": "' + 'Zq7 two words"}', '{"client_secret": "[redacted]"}'),
    ('{\\"api_key\\": \\"' + 'Zq7x\\"}', '{\\"api_key\\": \\"[redacted]"}'),
    ("OPENAI_API_KEY=sk" + f"-{BODY}", "OPENAI_API_KEY=[redacted]"),
    ("the password is " + "Zq7x.", "the password is [redacted]."),
    ("密码是" + "Zq7x不要改", "密码是[redacted]不要改"),
    ("psql --password " + "Zq7x -h db", "psql --password [redacted] -h db"),
    ("curl -u " + "me:Zq7x host", "curl -u [redacted] host"),
    ("postgres://app:" + "Zq7@x@db.example.com/app", "postgres://[redacted]@db.example.com/app"),
    ("/blob?sig=" + "Zq7%3D&v=2", "/blob?sig=[redacted]&v=2"),
    (f"a -----BEGIN RSA {PEM}\n{BODY}\n-----END RSA {PEM} b", "a [redacted] b"),
    (f"cut short: -----BEGIN {PEM}\n{BODY}", "cut short: [redacted]"),
    ("ask Zq7.li+x@" + "mail.example.com.", "ask [redacted]."),
    ("+44 20 " + "7946 0958 or (415) " + "555-0134", "[redacted] or [redacted]"),
    ("手机138" + "00138000，谢谢", "手机[redacted]，谢谢"),
    ("/home/" + "Zq7/app/a.py and /Users/" + "Zq7.", "~/app/a.py and ~."),
    ("C:\\Users\\" + "Zq7 Li\\app", "~\\app"),
]


@pytest.mark.parametrize(("text", "expected"), MASKED, ids=range(len(MASKED)))
def test_a_secret_is_masked_and_reaches_no_export(made, text, expected):
    assert redact_text(text, set()) == expected
    for suffix in (".svg", ".html", ".md"):
        assert b"Zq7" not in render(made(text), suffix)


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=4096, tokens: 151,987 at 2026-01-15 10:30:00, 1736937000000 ms, 0.13800138000",
        "src/home/index.ts, /api/users/42, /etc/nginx/nginx.conf, task-management-2-overview",
        "git@github.com:org/repo, react@18.2.0, icon@2x.png, 192.168.100.1000, +120 -45",
        "the token is expired; use bearer authentication; sk-learn-compatible-estimators",
        "commit 4d71b4c0a1b2c3d4e5f60718293a4b5c6d7e8f90, order 202601150001234",
    ],
)
def test_ordinary_text_stays(text):
    assert redact_text(text, set()) == text


def test_each_value_is_counted_once_and_the_original_is_untouched(made):
    text = "gh" + f"p_{BODY} for li@" + "example.com"
    report = made(text)
    clean, count = redact(report)
    assert (count, clean.threads[0].unused_tools) == (2, {"[redacted] for [redacted]": 5})
    assert report.threads[0].rules[0].text == text
    for suffix in (".svg", ".html", ".md"):
        assert b"Secrets and personal details redacted: 2." in render(report, suffix)


def test_a_secret_is_masked_before_the_card_shortens_it(made):
    for words in range(16, 30):
        text = "word " * words + "Zq7.of.a.long.name@" + "example.com" + " word" * 50
        assert b"Zq7" not in render(made(text), ".svg")


@pytest.mark.parametrize(
    "unit", ["a", "a@", "a.", "1", " ", "://", "sk-", "pwd=.", "pwd='", "curl ", "bearer ", "."]
)
def test_repetitive_text_takes_no_quadratic_time(unit):
    started = time.process_time()
    redact_text("pwd=" + unit * (100_000 // len(unit)), set())
    assert time.process_time() - started < 3
