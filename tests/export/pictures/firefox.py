"""Debian's Firefox through WebDriver BiDi, with the few calls of a Playwright page that tests use.

Playwright drives only its own build of Firefox.
"""

import base64
import json
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

from websockets.sync.client import connect

PATIENCE = 120
SHEETS = {"A4": {"width": 21.0, "height": 29.7}, "Letter": {"width": 21.59, "height": 27.94}}
KEYS = {"Enter": "\ue007", "End": "\ue010", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


@contextmanager
def running_firefox(program, profile):
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        announcement, deadline = profile / "WebDriverBiDiServer.json", time.monotonic() + PATIENCE
        while not (announcement.exists() and announcement.stat().st_size):
            assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.1)
        port = json.loads(announcement.read_text())["ws_port"]
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
            yield FirefoxPage(socket)
    finally:
        process.terminate()
        process.wait()


class FirefoxPage:
    def __init__(self, socket):
        self._socket, self.complaints = socket, []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self.keyboard = SimpleNamespace(press=self._press)
        self.mouse = SimpleNamespace(click=self._click)

    def _send(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv(PATIENCE)))["type"] == "event":
            self.complaints.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url, size):
        self._send("browsingContext.setViewport", context=self._context, viewport=size)
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        target = {"context": self._context}
        done = self._send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return json.loads(done["result"]["value"])

    def pdf(self, format, margin):
        centimetres = {side: 2.54 * float(it.removesuffix("in")) for side, it in margin.items()}
        sheet = {"page": SHEETS[format], "margin": centimetres}
        printed = self._send("browsingContext.print", context=self._context, **sheet)
        return base64.b64decode(printed["data"])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _press(self, key):
        value = KEYS.get(key, key)
        self._perform("key", [{"type": kind, "value": value} for kind in ("keyDown", "keyUp")])

    def _click(self, x, y, click_count=1):
        click = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        self._perform("pointer", [move, *click * click_count])
