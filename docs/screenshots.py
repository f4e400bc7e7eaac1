"""Takes the manual's screenshots from the first sample: python -m docs.screenshots"""

from pathlib import Path

from tests.ui.browser import new_page, server

IMAGES = Path(__file__).parent / "images"


def main() -> None:
    with server() as address, new_page(device_scale_factor=1.5) as page:

        def shoot(name: str, height: int) -> None:
            page.set_viewport_size({"width": 1366, "height": height})
            page.wait_for_selector(".js-plotly-plot")
            page.mouse.move(0, 0)
            page.wait_for_timeout(3_000)
            page.screenshot(path=IMAGES / f"{name}.png")

        page.goto(f"{address}/overview")
        shoot("overview", 650)
        page.get_by_role("link", name="Window").click()
        page.get_by_role("button", name="Cut ›").click()
        page.get_by_text("Call 70 saw").wait_for()
        page.get_by_role("tab", name="Cuts").click()
        shoot("window", 900)
        page.get_by_role("link", name="Tune").click()
        shoot("tune", 760)


if __name__ == "__main__":
    main()
