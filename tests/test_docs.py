"""The manual's examples run, and its tables match the code."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from ctxcore import Policy
from ctxcore.policy import PRESETS
from tests.logs import ROOT, assistant, prose, tool_turn


def example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[
        1
    ]


def test_the_readmes_example(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(example("README.md"), {})
    recorded, replayed = capsys.readouterr().out.splitlines()
    assert "left the window" in recorded
    assert "rules are still in the window" in replayed


def test_the_agent_loop_against_a_local_endpoint(monkeypatch, tmp_path):
    replies = [*(tool_turn(f"c{n}", "")[0] for n in range(6)), assistant("done")]
    received = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            choice = {"index": 0, "message": replies[len(received) - 1]}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_):
            pass

    (tmp_path / "policy.toml").write_text(Policy(window_tokens=1_500).to_toml())
    monkeypatch.chdir(tmp_path)
    tools = [{"type": "function", "function": {"name": "read_file", "parameters": {}}}]
    with HTTPServer(("127.0.0.1", 0), Endpoint) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{endpoint.server_port}")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        exec(example("docs/policies.md"), {"TOOLS": tools, "run_tool": lambda call: prose(call.id)})
        endpoint.shutdown()
    last = json.dumps(received[-1]["messages"])
    assert (len(received), received[-1]["tools"]) == (7, tools)
    assert "Leave config/ alone." in last
    assert json.dumps(prose("c5")) in last
    assert json.dumps(prose("c0")) not in last


def test_each_policy_field_and_preset_is_documented():
    page = (ROOT / "docs/policies.md").read_text(encoding="utf-8")
    assert [name for name in (*Policy.model_fields, *PRESETS) if f"`{name}`" not in page] == []
