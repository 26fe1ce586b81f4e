"""The web app in a browser with a small phone's screen, used as a person would use it."""

import base64
import json
from pathlib import Path

from playwright.sync_api import expect

from leafmobile.apps.languages import shipped

WORDS = shipped()["en"].words
AXE = Path(__file__).parents[2] / "web_demo" / "node_modules" / "axe-core" / "axe.min.js"
PHONE = {"viewport": {"width": 320, "height": 568}, "is_mobile": True, "has_touch": True, "locale": "en-GB"}

expect.set_options(timeout=30_000)


class Phone:
    """A browser profile of its own. It records every error in the console and every request."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(**PHONE | options)
        self.errors, self.requests = [], []
        self.context.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        self.context.on("weberror", lambda thrown: self.errors.append(str(thrown.error)))
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()

    def visit(self, url, ready=WORDS["ready"]):
        self.page.goto(url)
        self.sees(ready)

    def reload(self):
        self.page.reload()
        self.sees(WORDS["ready"])

    def sees(self, text):
        expect(self.page.get_by_text(text, exact=True).filter(visible=True).first).to_be_visible()

    def control(self, name):
        button, link = (self.page.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        return button.or_(link)

    def press(self, *names):
        for name in names:
            self.control(name).last.click()

    def pick(self, *photos, button=WORDS["gallery"]):
        """Presses a button, plays the camera or the gallery, and returns the title that follows."""
        before = self.page.query_selector("h1")
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(photos)
        before.wait_for_element_state("hidden")
        self.page.wait_for_selector("footer button")
        return self.title

    @property
    def title(self):
        return self.page.inner_text("h1")

    @property
    def text(self):
        return self.page.inner_text("body")

    def download(self, button, folder):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(folder / download.value.suggested_filename)
        return folder / download.value.suggested_filename

    def call(self, module, function, argument=None):
        """Runs `function(exports, argument)`, which is JavaScript, with one of the app's own modules."""
        url = f"new URL({json.dumps(module)}, document.querySelector('[type=module]').src)"
        return self.page.evaluate(
            f"async (argument) => ({function})(await import({url}), argument)", argument
        )

    def model_input(self, photo, preprocessing):
        """The bytes that the app's decoder and resize make of a file."""
        encoded = self.call(
            "photo/decode.js",
            """async ({ decodePhoto }, [file, preprocessing]) => {
                const script = document.querySelector("[type=module]").src;
                const { fitToInput } = await import(new URL("photo/resize.js", script));
                const photo = await decodePhoto(new Blob([Uint8Array.fromBase64(file)]));
                const rgb = fitToInput(photo, preprocessing);
                photo.close();
                return rgb.toBase64();
            }""",
            [base64.b64encode(photo.read_bytes()).decode(), preprocessing],
        )
        return base64.b64decode(encoded)

    def diagnosis(self):
        """The figures behind the answer on the screen."""
        return self.call("plant.js", "({ current }) => current.plant.diagnosis()")
