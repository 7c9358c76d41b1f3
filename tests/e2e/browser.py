"""Drives a headless Chromium over the DevTools protocol, on a pair of pipes."""

import base64
import json
import os
import select
import subprocess

from harness import wait_for

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --hide-scrollbars
    --disable-background-networking --disable-component-update --remote-debugging-pipe"""

# The boxes of text that reach outside the window or their card, so that a part is lost.
CUT_OFF = """[...document.querySelectorAll('td, dd, li, h1, h2, h3, p, pre')].filter(box => {
    const own = box.getBoundingClientRect();
    const room = (box.closest('section') ?? document.body).getBoundingClientRect();
    return own.width && (own.right > Math.min(room.right, innerWidth) + 1
        || box.scrollWidth > box.clientWidth + 9);
}).map(box => box.textContent.slice(0, 60))"""


class Browser:
    def __init__(self, program, profile):
        command = [program, *FLAGS.split(), f"--user-data-dir={profile}"]
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        # It reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self.unread = b""
        self.events = []
        self.sent = 0
        self.session = {}
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Log", "Runtime", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait(60)
        self.process.stdout.close()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium is silent"
            part = self.process.stdout.read(1 << 20)
            assert part, "Chromium has ended"
            self.unread += part
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method, **params):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.sent:
            self.events.append(reply)
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def reset(self):
        self.open("about:blank")
        self.send("Network.clearBrowserCookies")
        self.look(1280)
        self.events.clear()

    def look(self, width, scheme="light", media="screen", height=900):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            **{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
        )
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send("Emulation.setEmulatedMedia", media=media, features=features)

    def evaluate(self, script):
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait(self, script):
        """Until it is true, in whichever page has loaded by then."""

        def holds():
            try:
                return self.evaluate(f"document.readyState == 'complete' && !!({script})")
            except RuntimeError:
                return False

        wait_for(holds, 60)

    def open(self, url):
        self.evaluate("window.isOld = true")
        self.send("Page.navigate", url=url)
        self.wait("!window.isOld")

    def each(self, selector, script):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {script})"
        )

    def texts(self, selector):
        """What is visible of each."""
        return [" ".join(text.split()) for text in self.each(selector, "it.innerText")]

    def middle(self, selector, index):
        place = "(it.scrollIntoView({block: 'center'}), it.getBoundingClientRect().toJSON())"
        box = self.evaluate(
            f"(it => {place})(document.querySelectorAll({json.dumps(selector)})[{index}])"
        )
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click(self, selector, index=0):
        point = self.middle(selector, index)
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def follow(self, selector, index=0):
        self.evaluate("window.isOld = true")
        self.click(selector, index)
        self.wait("!window.isOld")

    def tap(self, selector, index=0):
        point = self.middle(selector, index)
        self.send("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point])
        self.send("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press_tab(self):
        for kind in ("keyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key="Tab", windowsVirtualKeyCode=9)

    def cut_off(self):
        return self.evaluate(CUT_OFF)

    def complaints(self):
        """Breaches of the security policy, and errors in scripts."""
        entries = [params["entry"] for params in self.seen("Log.entryAdded")]
        breaches = [entry["text"] for entry in entries if entry["source"] == "security"]
        return breaches + self.seen("Runtime.exceptionThrown")

    def requested(self):
        return [params["request"]["url"] for params in self.seen("Network.requestWillBeSent")]

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])
