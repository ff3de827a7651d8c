"""The page in Firefox. Playwright cannot drive a stock one, so this speaks its own Marionette."""

import json
import shutil
import socket
import subprocess
import time

import numpy as np
import pytest

SETTLED = """
const [selector, done] = arguments;
(function look() {
  const found = [...document.querySelectorAll(selector)].map((node) => node.textContent);
  if (found.length && document.body.ariaBusy === "false") done(found); else setTimeout(look, 50);
})();
"""
PAINTED = """
const canvas = document.getElementById("points");
return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
"""
ENTER = "\ue007"


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()  # its greeting
        self.send("NewSession", timeouts={"script": 120_000})

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None
        return result.get("value")

    def find(self, selector):
        return next(iter(self.send("FindElement", using="css selector", value=selector).values()))

    def texts(self, selector):
        return self.send("ExecuteAsyncScript", script=SETTLED, args=[selector])

    def _read(self):
        digits = iter(lambda: self._stream.read(1) or b":", b":")
        return json.loads(self._stream.read(int(b"".join(digits))))


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("firefox is not on the PATH")
    (tmp_path / "user.js").write_text('user_pref("marionette.port", 0);')
    port = tmp_path / "MarionetteActivePort"
    with subprocess.Popen(
        [program, "--headless", "--marionette", "--profile", tmp_path]
    ) as process:
        try:
            while not (port.exists() and port.read_text()):
                assert process.poll() is None
                time.sleep(0.1)
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text())), 180) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()


def test_firefox_draws_searches_selects_and_goes_back(firefox, explorer, people):
    firefox.send("Navigate", url=f"{explorer.url}#x=left&y=cook&zoom=0,9,-9,9")
    assert firefox.texts("#x-title .axis") == ["hand = left"]
    assert firefox.send("ExecuteScript", script=PAINTED, args=[])
    firefox.send("ElementSendKeys", id=firefox.find("#search"), text="ann lee" + ENTER)
    assert firefox.texts("#neighbours li a") == people.similar("Ann Lee")["label"].to_list()
    firefox.send("ElementClick", id=firefox.find("#select-in-view"))
    inside = np.count_nonzero(people.left_out[:, people.axis_position("left")] > 0)
    assert firefox.texts("#selection h2") == [f"{inside} selected"]
    firefox.send("Back")
    assert firefox.texts("#selection[hidden] + #entity h2") == ["Ann Lee"]
