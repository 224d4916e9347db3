"""A server of the tests' own, on a free port, and a browser to use it with."""

import threading

import httpx
import pytest
from playwright.sync_api import expect
from render.samples import program

from rocwise.web import server

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def running():
    return server.create_server()


@pytest.fixture
def services(running):
    return running.config.app.state.services


@pytest.fixture(scope="session")
def address(running):
    listener = server.listen(0)
    thread = threading.Thread(target=running.run, args=([listener],))
    thread.start()
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    running.should_exit = True
    thread.join()


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as opened:
        yield opened


# From its first use on, Playwright keeps an event loop running in this thread.
@pytest.fixture(scope="session")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def context(browser, address):
    """One window for all tests: the page keeps nothing outside its own tab."""
    window = browser.new_context(base_url=address, viewport={"width": 1280, "height": 800})
    window.grant_permissions(["clipboard-read", "clipboard-write"])
    return window


@pytest.fixture
def figures():
    """Have the page fetch its figures, which take longer than most analyses."""


@pytest.fixture
def page(context, address, monkeypatch, request):
    """A new tab. It must end with no script error, policy violation or outside request."""
    # Waiting for a busy worker costs far less than starting another.
    monkeypatch.setattr("rocwise.web.workers._PATIENCE", 10)
    faults = []
    own = (address, "blob:", "data:", "file:", "about:")
    listeners = {
        "request": lambda sent: sent.url.startswith(own) or faults.append(sent.url),
        "weberror": lambda error: faults.append(error.error),
        "console": lambda line: "Security Policy" in line.text and faults.append(line.text),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    opened = context.new_page()
    if "figures" not in request.fixturenames:
        session = context.new_cdp_session(opened)
        session.send("Network.enable")
        session.send("Network.setBlockedURLs", {"urls": ["*/results/*.svg"]})
    opened.goto("/")
    yield opened
    for tab in context.pages:
        tab.close()
    context.set_offline(False)
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    assert faults == []
