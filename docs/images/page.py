"""Take the screenshots anew: `python docs/images/page.py`. Needs Playwright and Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import rocwise as rw


def main() -> None:
    command = [sys.executable, "-m", "rocwise", "serve", "--port", "0", "--no-browser"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 760})
            page.goto(server.stdout.readline().split()[-1])
            page.screenshot(path=Path(__file__).with_name("start.png"))
            page.set_viewport_size({"width": 1280, "height": 1420})
            page.get_by_role("button", name=rw.EXAMPLES["markers"].title).click()
            page.locator(".results img").evaluate("image => image.decode()")
            page.screenshot(path=Path(__file__).with_suffix(".png"))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
