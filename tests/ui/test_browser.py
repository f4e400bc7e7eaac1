import os
import re
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.logs import ROOT, ClaudeLog, prose
from tests.ui.browser import CHROMIUM, new_page, server

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium")
expect.set_options(timeout=30_000)

# Addresses that cannot resolve. The page must show them, and never ask for them.
MARKUP = "![x](http://a.invalid/x.png) <img src=//b.invalid/y onerror=document.title=1>"
CLICKABLE = "document.querySelector('.js-plotly-plot')._fullLayout.clickmode === 'event+select'"
REPLAYED = """() => {
  const chart = document.querySelectorAll('.js-plotly-plot')[1];
  return JSON.stringify(chart?.data?.find(trace => trace.name === 'tool')?.y);
}"""


@pytest.fixture
def page():
    assert CHROMIUM, "CI must have Chromium"
    with new_page() as page:
        yield page


def upload(page, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def lead(page):
    return page.locator(".ci-lead")


def test_upload_a_log_read_it_and_tune_it(page):
    log = ClaudeLog()
    log.user("Port the parser.")
    log.reply("ok")
    log.user(f"Never load {MARKUP}")
    for n in range(20):
        log.use(f"f{n}", name=MARKUP)
        log.result(f"f{n}", f"{MARKUP}\n{prose(n)}")
        if n == 14:
            log.compact("The parser is half ported.")
    with server() as address:
        page.goto(address)
        expect(lead(page)).to_contain_text("leave config/ alone")
        upload(page, "notes.txt", b"not a log")
        expect(lead(page)).to_have_text("The file is text, not a JSON or JSON Lines log.")
        upload(page, "session.jsonl", log.bytes())
        expect(lead(page)).to_contain_text(f"Never load {MARKUP}” left the window")

        chart = page.locator(".js-plotly-plot .nsewdrag").first
        expect(page.locator(".js-plotly-plot").first).to_contain_text("Never load")
        page.wait_for_function(CLICKABLE)
        box = chart.bounding_box()
        page.mouse.move(box["x"] + box["width"] * 4.5 / 21, box["y"] + 99)
        expect(page.locator(".hoverlayer").first).to_contain_text("Call 5:")
        page.mouse.click(box["x"] + box["width"] * 4.5 / 21, box["y"] + 99)
        expect(lead(page)).to_contain_text("Call 5 saw")
        page.get_by_role("button", name="Cut ›").click()
        expect(lead(page)).to_contain_text(re.compile("Call 17 saw.*compaction"))
        page.get_by_placeholder("Search this window").fill("never load")
        page.keyboard.press("Enter")
        expect(page.get_by_text("first appear at call 2, and last at call 16")).to_be_visible()
        page.get_by_role("tab", name="Cuts").click()
        expect(page.get_by_text("The parser is half ported.")).to_be_visible()

        page.get_by_role("link", name="Tune").click()
        expect(lead(page)).to_contain_text("keeps 1 of 1 rule verbatim (recorded: 0)")
        before = page.wait_for_function(REPLAYED).json_value()
        page.get_by_role("slider", name="Window").press("PageDown")
        page.wait_for_function(
            f"before => ![before, undefined].includes(({REPLAYED})())", arg=before
        )
        tuned = lead(page).inner_text()

        page.get_by_role("link", name="Window").click()
        expect(lead(page)).to_contain_text("Call 17 saw")
        page.get_by_role("link", name="Tune").click()
        expect(lead(page)).to_have_text(tuned)
        assert page.title() == "Tune · Context Inspector"


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("overview", "leave config/ alone"),
        ("window", "Call 69 saw"),
        ("tune", "keeps 4 of 4 rules"),
    ],
)
def test_each_page_opens_by_its_link_on_a_fresh_server(page, path, answer):
    with server() as address:
        page.goto(f"{address}/{path}")
        expect(lead(page)).to_contain_text(answer)
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        expect(page.get_by_role("link", name="Overview")).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_the_wheel_opens_its_sample_outside_the_checkout(page, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    command = [sys.executable, "-m", "ctxcore.cli", "open", "--port"]
    with server(command, tmp_path, PYTHONPATH=str(tmp_path / "site")) as address:
        page.goto(address)
        expect(lead(page)).to_contain_text("leave config/ alone")
