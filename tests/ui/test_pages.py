import re
import subprocess
import sys
import tomllib

import pytest
from streamlit.testing.v1 import AppTest

from ctxcore.policy import PRESETS
from ctxcore.ui.evidence import VIEWS
from ctxcore.ui.home import SAMPLES
from ctxcore.ui.launch import server_flags
from ctxcore.ui.source import logs_under
from tests.logs import ROOT, ClaudeLog, assistant, jsonl, user


def opened():
    return AppTest.from_file(str(ROOT / "app.py"), default_timeout=60).run()


def lead(app):
    assert not app.exception
    pages = "".join(element.proto.body for element in app.get("html"))
    return re.search(r'class="ci-lead[^>]*>([^<]*)', pages)[1]


def paste(app, data):
    app.text_area(key="pasted").set_value(data.decode())
    next(button for button in app.button if button.label == "Open").click().run()


def visit_everything(app):
    assert lead(app)
    app.switch_page("pages/window.py")
    for view in VIEWS:
        app.session_state.evidence = view
        assert lead(app.run()).startswith("Call ")
    app.switch_page("pages/tune.py").run()
    for preset in PRESETS:
        next(box for box in app.selectbox if box.label == "Start from").select(preset).run()
        assert lead(app).startswith("At ")


@pytest.mark.parametrize("name", SAMPLES)
def test_every_view_of_a_sample(name):
    visit_everything(opened().selectbox(key="sample").select(name).run())


def ends_on_a_cut():
    log = ClaudeLog()
    log.user("Never push.")
    log.reply("ok")
    log.compact("Nothing.")
    return log.bytes()


@pytest.mark.parametrize("data", [jsonl([user("hi")]), jsonl([assistant("hi")]), ends_on_a_cut()])
def test_every_view_of_a_log_with_one_call(data):
    app = opened()
    paste(app, data)
    visit_everything(app)


def test_the_chosen_thread_carries_across_pages():
    app = opened()
    paste(app, jsonl([[user("hi")], [user("hi"), assistant("ok"), user("more")]]))
    next(box for box in app.selectbox if box.label == "Thread").select_index(1).run()
    assert lead(app.switch_page("pages/window.py").run()).startswith("Call 2 would see")


def test_each_slider_edits_the_policy():
    app = opened().switch_page("pages/tune.py").run()
    for label, value in {
        "Trigger": 80,
        "Turns kept": 2,
        "Tool-result cap": 50,
        "Memory": 55,
        "Output": 20,
    }.items():
        next(slider for slider in app.slider if slider.label == label).set_value(value).run()
    policy = app.session_state.opened[0].policy
    assert (policy.trigger_share, policy.keep_turns, policy.tool_result_cap_tokens) == (0.8, 2, 50)
    assert (policy.budgets[2].share, policy.output_share) == (0.55, 0.2)


def test_both_ways_to_start_are_private_by_default():
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["server"]["allowedHosts"] == ["localhost", "127.0.0.1"]
    assert config["browser"]["gatherUsageStats"] is False
    flags = server_flags("127.0.0.1", None)
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(flags)
    assert "--server.allowedHosts=*" not in flags


def test_a_link_out_of_the_root_is_not_offered(tmp_path):
    (root := tmp_path.resolve() / "root").mkdir()
    (root / "in.jsonl").touch()
    (tmp_path / "out.jsonl").touch()
    (root / "link.jsonl").symlink_to(tmp_path / "out.jsonl")
    assert list(logs_under(root)) == ["in.jsonl"]


def test_pandas_is_whole_before_any_chart_is_drawn():
    code = "import sys, ctxcore.ui.charts; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "True\n"
