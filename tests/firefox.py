"""An ordinary Firefox, driven through WebDriver BiDi. Playwright needs a build of its own, or a later protocol."""

import json
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from servers import wait_until


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self.send("session.new", capabilities={})
        self.id = self.send("browsingContext.getTree")["contexts"][0]["context"]
        self.send("browsingContext.setViewport", context=self.id, viewport={"width": 1280, "height": 720})

    def send(self, method, **params):
        """It subscribes to no event, so the next message is the answer."""
        self._socket.send(json.dumps({"id": 0, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=180))
        assert answer["type"] == "success", answer
        return answer["result"]

    def add_cookies(self, cookies):
        for each in cookies:
            value = {"type": "string", "value": each["value"]}
            self.send("storage.setCookie", cookie={"name": each["name"], "domain": each["domain"], "value": value})

    def add_init_script(self, script):
        self.send("script.addPreloadScript", functionDeclaration=f"() => {{ {script} }}")

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.id, url=url, wait="complete")

    def evaluate(self, function, argument=None):
        expression = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)})))()"
        answer = self.send("script.evaluate", expression=expression, target={"context": self.id}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])


@contextmanager
def firefox_tab(program, folder):
    """Its profile and its log go in the folder."""
    words, log = [program, "--headless", "--profile", folder, "--remote-debugging-port", "0"], folder / "firefox.log"
    with log.open("w") as output, subprocess.Popen(words, stdout=output, stderr=output) as process:
        try:
            address = wait_until(lambda: re.search(r"(ws://\S+)\n", log.read_text()))[1]
            with connect(f"{address}/session", proxy=None, ping_interval=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
