"""Times each feature on the logs given, through Python, the CLI and a real browser.

python -m benchmarks.speed LOG...
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from ctxcore import Policy, analyze, load, replay
from tests.ui.browser import CHROMIUM, new_page, server

CLI = [sys.executable, "-m", "ctxcore.cli"]
CHART = "JSON.stringify(document.querySelectorAll('.js-plotly-plot')[{}]?.layout?.shapes)"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def command(*arguments: str) -> str:
    start = time.perf_counter()
    process = subprocess.Popen([*CLI, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def in_python(log: Path) -> None:
    start = time.perf_counter()
    session = load(log)
    print(f"  load: {time.perf_counter() - start:.2f} s, {len(session.threads[0].calls):,} calls")
    print(f"  analyze: {seconds(lambda: analyze(session)):.2f} s")
    policy = Policy(window_tokens=32_000)
    print(f"  replay and analyze: {seconds(lambda: analyze(replay(session, policy))):.2f} s")


def in_browser(log: Path) -> None:
    with server(CTXINSPECT_LOG=str(log.resolve())) as address, new_page() as page:

        def move(slider: str, key: str, watched: str) -> None:
            before = page.evaluate(watched)
            page.get_by_role("slider", name=slider).press(key)
            page.wait_for_function(f"before => {watched} !== before", arg=before)

        opened = seconds(lambda: (page.goto(address), page.wait_for_selector(".js-plotly-plot")))
        print(f"  first chart, on a fresh server: {opened:.2f} s")
        limit = "document.querySelectorAll('.js-plotly-plot')[1]?.data?.map(t => t.name).join()"
        for name, slider, watched in (
            ("Window", "Call", CHART.format(0)),
            ("Tune", "Window", limit),
        ):
            page.get_by_role("link", name=name).click()
            page.get_by_role("slider", name=slider).wait_for()
            times = []
            for _ in range(7):
                page.wait_for_timeout(1_500)
                times.append(seconds(lambda s=slider, w=watched: move(s, "ArrowLeft", w)))
            print(f"  {name}, key press to new chart: {median(times):.2f} s")


def main(logs: list[Path]) -> None:
    # The commands first: a child's peak memory starts from its parent's.
    print(f"ctxinspect --help: {command('--help').partition(',')[0]}")
    for log in logs:
        print(f"{log.name}, {log.stat().st_size / 1e6:.0f} MB")
        print(f"  ctxinspect report --json: {command('report', str(log), '--json')}")
        print(f"  ctxinspect replay --json: {command('replay', str(log), '--json')}")
    for log in logs:
        print(log.name)
        in_python(log)
        if CHROMIUM and log.stat().st_size < 100e6:
            in_browser(log)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
