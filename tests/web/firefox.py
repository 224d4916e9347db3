"""Just enough of WebDriver BiDi to use a page in Firefox. Playwright needs a patched build."""

import contextlib
import itertools
import json
import subprocess
import time

from websockets.sync.client import connect

ARROW_RIGHT = "\ue014"


@contextlib.contextmanager
def start(program, folder):
    """Yield a tab of a new Firefox, which keeps its profile and its downloads in `folder`."""
    (folder / "user.js").write_text(
        'user_pref("browser.download.folderList", 2);\n'
        f'user_pref("browser.download.dir", {json.dumps(str(folder))});\n'
    )
    command = [program, "--headless", "--profile", folder, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "ws://" in line).split()[-1]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


def eventually(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method, **params):
        self._socket.send(
            json.dumps({"id": next(self._numbers), "method": method, "params": params})
        )
        answer = json.loads(self._socket.recv(60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def _evaluate(self, expression):
        target = {"context": self._context}
        answer = self._ask(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return answer["result"]

    def _act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._ask("input.performActions", context=self._context, actions=[source])

    def _find(self, selector, text=""):
        """Wait for an element that is on show, and bring it to the middle of the window."""
        script = f"""{{
            const found = [...document.querySelectorAll({json.dumps(selector)})].find(
                (each) => each.checkVisibility() && each.textContent.includes({json.dumps(text)}));
            found?.scrollIntoView({{ block: "center" }});
            found
        }}"""
        return {"sharedId": eventually(lambda: self._evaluate(script).get("sharedId"))}

    def open(self, address):
        self._ask("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def value(self, expression):
        return self._evaluate(expression).get("value")

    def expect(self, selector, text):
        self._find(selector, text)

    def choose_file(self, selector, path):
        element = self._find(selector)
        self._ask("input.setFiles", context=self._context, element=element, files=[str(path)])

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self._find(selector, text)}
        clicks = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
        self._act("pointer", {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *clicks)

    def press(self, key):
        self._act("key", *({"type": f"key{way}", "value": key} for way in ("Down", "Up")))
