"""One tab of headless Chromium or Firefox, with real input. Both classes have the same methods.

Playwright drives only its own build of Firefox, so Debian's is driven through Marionette.
"""

import base64
import socket
import tempfile
from contextlib import contextmanager

from marionette_driver.errors import JavascriptException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from marionette_driver.wait import Wait

from harness.beds import require_command
from harness.browser import chromium_tab

STROKE_PAUSE_MS = 100  # a finger that lifts in motion flings, and the next tap only stops that


class ChromiumTab:
    @classmethod
    @contextmanager
    def start(cls):
        with chromium_tab() as page:
            yield cls(page)

    def __init__(self, page):
        self.page = page
        self.devtools = page.context.new_cdp_session(page)
        self.complaints, self.opened = [], set()
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("request", self.note_request)

    def note_request(self, request):
        if request.url.partition("#")[0] not in self.opened:
            self.complaints.append(f"requested {request.url}")

    def take_complaints(self):
        complaints, self.complaints = self.complaints, []
        return complaints

    def open(self, url):
        self.opened.add(url.partition("#")[0])
        self.page.goto(url)

    def reload(self):
        self.page.reload()

    def back(self):
        self.page.go_back()

    def forward(self):
        self.page.go_forward()

    def run(self, function, *arguments):
        return self.page.evaluate(f"all => ({function})(...all)", list(arguments))

    def load_script(self, source):
        self.page.evaluate(f"() => {{ {source} }}")

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def prefer(self, scheme):
        self.page.emulate_media(color_scheme=scheme)

    def move(self, x, y):
        self.page.mouse.move(x, y)

    def drag(self, start, *further):
        self.move(*start)
        self.page.mouse.down()
        for point in further:
            self.move(*point)
        self.page.mouse.up()

    def touch(self, start, *further):
        def send(kind, *points):
            points = [{"x": x, "y": y} for x, y in points]
            self.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        send("touchStart", start)
        for point in further:
            send("touchMove", point)
            self.page.wait_for_timeout(STROKE_PAUSE_MS)
        send("touchEnd")

    def press(self, chord):
        self.page.keyboard.press(chord)

    def type(self, text):
        self.page.keyboard.type(text)

    def screenshot(self):
        return self.page.screenshot()


FIREFOX_KEYS = {
    "ArrowDown": Keys.ARROW_DOWN,
    "ArrowLeft": Keys.ARROW_LEFT,
    "ArrowRight": Keys.ARROW_RIGHT,
    "ArrowUp": Keys.ARROW_UP,
    "Backspace": Keys.BACK_SPACE,
    "Enter": Keys.RETURN,
    "Escape": Keys.ESCAPE,
    "Shift": Keys.SHIFT,
    "Tab": Keys.TAB,
}
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "dom.w3c_touch_events.enabled": 1,
    "general.smoothScroll": False,
    "gfx.webrender.software": True,
}


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class FirefoxTab:
    @classmethod
    @contextmanager
    def start(cls):
        firefox = require_command("firefox-esr")
        with tempfile.TemporaryDirectory(prefix="brood-firefox-") as folder:
            driver = Marionette(
                app="fxdesktop",
                bin=firefox,
                port=unused_port(),
                headless=True,
                workspace=folder,
                gecko_log=folder,
                prefs=FIREFOX_PREFERENCES,
            )
            try:
                driver.start_session()
                driver.timeout.script = 120
                driver.set_window_rect(width=1400, height=1100)
                yield cls(driver)
            finally:
                driver.cleanup()

    def __init__(self, driver):
        self.driver = driver

    def in_browser(self, script, *arguments):
        with self.driver.using_context("chrome"):
            return self.driver.execute_script(script, arguments)

    def take_complaints(self):
        """These include the requests that the page's policy has refused, which is all of them."""
        return self.in_browser(
            """const all = Services.console.getMessageArray();
            Services.console.reset();
            return all.filter(m => m instanceof Ci.nsIScriptError && /^file:/.test(m.sourceName))
                .map(m => m.errorMessage);"""
        )

    def open(self, url):
        self.driver.navigate(url)
        # On a busy machine that can return before the page is there.
        loaded = "url => document.URL.startsWith(url) && document.readyState === 'complete'"
        wait = Wait(self.driver, timeout=60, ignored_exceptions=JavascriptException)
        wait.until(lambda _: self.run(loaded, url.partition("#")[0]))

    def reload(self):
        self.driver.refresh()

    def back(self):
        self.driver.go_back()

    def forward(self):
        self.driver.go_forward()

    def run(self, function, *arguments):
        script = f"return ({function})(...arguments)"
        return self.driver.execute_script(script, arguments, sandbox=None)

    def load_script(self, source):
        self.driver.execute_script(source, sandbox=None)

    def resize(self, width, height):
        """A window can't be as narrow as a phone, but the tab in it can."""
        self.in_browser(
            """const { style } = gBrowser.selectedBrowser;
            style.minWidth = style.maxWidth = `${arguments[0]}px`;
            style.minHeight = style.maxHeight = `${arguments[1]}px`;""",
            width,
            height,
        )

    def prefer(self, scheme):
        script = (
            "gBrowser.selectedBrowser.browsingContext.prefersColorSchemeOverride = arguments[0]"
        )
        self.in_browser(script, scheme)

    def pointer(self, kind, start):
        actions = self.driver.actions.sequence("pointer", kind, {"pointerType": kind})
        return actions.pointer_move(*map(int, start))

    def stroke(self, kind, start, further):
        actions = self.pointer(kind, start).pointer_down()
        for point in further:
            actions.pointer_move(*map(int, point)).pause(STROKE_PAUSE_MS * (kind == "touch"))
        actions.pointer_up().perform()

    def move(self, x, y):
        self.pointer("mouse", (x, y)).perform()

    def drag(self, start, *further):
        self.stroke("mouse", start, further)

    def touch(self, start, *further):
        self.stroke("touch", start, further)

    def press(self, chord):
        keys = [FIREFOX_KEYS.get(key, key) for key in chord.split("+")]
        actions = self.driver.actions.sequence("key", "keyboard")
        for key in keys:
            actions.key_down(key)
        for key in reversed(keys):
            actions.key_up(key)
        actions.perform()

    def type(self, text):
        self.driver.actions.sequence("key", "keyboard").send_keys(text).perform()

    def screenshot(self):
        return base64.b64decode(self.driver.screenshot(full=False))


TABS = {"chromium": ChromiumTab, "firefox": FirefoxTab}
