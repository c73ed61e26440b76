"""Steps that several browser tests take."""

import cv2
import numpy as np

from posefold.formats.motion.trc import write_trc
from servers import wait_until


def upload(page, folder):
    """From the upload page to the saved sequence's."""
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Start run").wait_for()


def run_file(page, run_url, name):
    return page.request.get(run_url.split("?")[0].replace("/runs/", "/api/v1/runs/") + f"files/{name}/")


def submit(server, *words):
    run = server.command(*server.submitting(*words, "--wait")).stdout.split()[1]
    return server.api("GET", f"runs/{run}/").json()


def import_motion(server, sequence, motion, folder):
    write_trc(folder / "other.trc", motion)
    files = {"file": ("other.trc", (folder / "other.trc").read_bytes())}
    run = server.api("POST", "runs/import/", data={"sequence": sequence}, files=files).json()
    wait_until(lambda: server.api("GET", f"runs/{run['id']}/").json()["status"] == "done")
    return run


def counter_at(page, frame):
    page.locator("#counter", has_text=f"Frame {frame} ").wait_for()


def seek(page, frame):
    page.locator("#scrub").fill(str(frame))
    counter_at(page, frame)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def on_canvas(page, view, proxy, point):
    """Where a point in the room shows on the page, in a view that shows its whole picture."""
    box = page.locator("#views canvas").nth(view).bounding_box()
    sides, size = np.array([box["width"], box["height"]]), np.array(proxy.known_size)
    return (box["x"], box["y"]) + sides / 2 + (proxy.project(point) - (size - 1) / 2) * (sides / size).min()


def pixels_of(canvas, colour, tolerance=12):
    """The (x, y) on the page of each pixel of a canvas that has this colour."""
    picture = cv2.imdecode(np.frombuffer(canvas.screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)
    rows, columns = np.nonzero(np.abs(picture - list(bytes.fromhex(colour[1:]))).max(axis=2) <= tolerance)
    box = canvas.bounding_box()
    return np.column_stack([columns + box["x"], rows + box["y"]])


def assert_main_fits(page):
    """Nothing scrolls sideways, no word is broken, and each control that shows can be scrolled to and pressed."""
    faults = page.evaluate("""() => {
        const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
        const main = document.querySelector("main");
        for (const panel of main.querySelectorAll(".panel"))
            if (panel.scrollWidth > panel.clientWidth) faults.push(`${panel.id} scrolls sideways`);
        const texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) {
            for (const word of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
                const range = new Range();
                range.setStart(texts.currentNode, word.index);
                range.setEnd(texts.currentNode, word.index + word[0].length);
                if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) faults.push(`broken: ${word}`);
            }
        }
        for (const control of main.querySelectorAll("a, button, select, summary, input:not([type=file])")) {
            if (!control.checkVisibility({ visibilityProperty: true })) continue;
            control.scrollIntoView({ block: "center" });
            const { left, right, top, bottom } = control.getClientRects()[0];
            const hit = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
            if (left < 0 || right > innerWidth || !control.contains(hit)) faults.push(control.outerHTML.slice(0, 80));
        }
        return faults;
    }""")
    assert faults == []
