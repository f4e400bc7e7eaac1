import json
import subprocess
import sys

import pytest

from ctxcore import Policy, analyze, load
from ctxcore.cli import main
from tests.logs import ROOT, SAMPLES, jsonl, user

LOG = SAMPLES / "forgot-the-rules.jsonl"


@pytest.fixture
def ctxinspect(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ctxinspect", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_json_is_the_reports_dump(ctxinspect):
    status, out, _ = ctxinspect("report", LOG, "--rule", "leave config/ alone", "--json")
    assert status == 0
    assert json.loads(out) == analyze(load(LOG), ["leave config/ alone"]).model_dump(mode="json")


def test_the_terminal_leads_with_the_verdict(ctxinspect):
    _, out, _ = ctxinspect("report", LOG)
    assert "leave config/ alone" in out.split("\n")[1]
    assert "151,987" in out


def test_replay_takes_a_policy_file_and_a_window(ctxinspect, tmp_path):
    (tmp_path / "p.toml").write_text(Policy(keep_turns=2).to_toml())
    _, out, _ = ctxinspect(
        "replay", LOG, "--policy", tmp_path / "p.toml", "--window", 9000, "--json"
    )
    report = json.loads(out)
    assert (report["policy"]["keep_turns"], report["policy"]["window_tokens"]) == (2, 9000)
    assert max(sum(call["layers"].values()) for call in report["threads"][0]["calls"]) <= 8100


def test_out_writes_a_file(ctxinspect, tmp_path):
    assert ctxinspect("report", LOG, "--out", tmp_path / "r.svg")[0] == 0
    assert "151,987" in (tmp_path / "r.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("report", ROOT / "LICENSE"), "not a JSON"),
        (("open", ROOT / "LICENSE"), "not a JSON"),
        (("report", "absent.jsonl"), "no such file"),
        (("report", LOG, "--format", "codex"), "no model call"),
        (("report", LOG, "--format", "xml"), "no format"),
        (("replay", LOG, "--policy", "fast"), "no preset"),
        (("replay", LOG, "--policy", "absent.toml"), "no such file"),
    ],
)
def test_wrong_input_gets_one_sentence_and_status_2(ctxinspect, arguments, cause):
    status, out, err = ctxinspect(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_log_text_cannot_drive_the_terminal(ctxinspect, tmp_path):
    (tmp_path / "log").write_bytes(jsonl([user("Never \x1b]0;x\x07 use [bold]tabs[/bold]")]))
    _, out, _ = ctxinspect("report", tmp_path / "log")
    assert "\x1b" not in out
    assert "[bold]tabs" in out


def test_help_imports_nothing_heavy():
    code = (
        "import sys, ctxcore.cli; print({'streamlit', 'pydantic', 'tiktoken'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"
