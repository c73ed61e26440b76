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


# What is wrong with the page as it is laid out, in words.
LAYOUT_FAULTS = """() => {
    const faults = [], within = document.querySelector("dialog[open]") ?? document.body;
    if (document.documentElement.scrollWidth > innerWidth) faults.push("scrolls sideways");
    const isShown = element => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    for (const box of [within, ...within.querySelectorAll(".card, .panel, aside")].filter(isShown))
        if (box.scrollWidth > box.clientWidth + 1)
            faults.push(`${box.id || box.className || box.tagName} scrolls sideways`);
    const texts = document.createTreeWalker(within, NodeFilter.SHOW_TEXT), range = new Range();
    while (texts.nextNode()) {
        const node = texts.currentNode;
        for (const word of isShown(node.parentElement) ? node.data.matchAll(/[\\p{L}\\d]{2,24}/gu) : []) {
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map(line => line.top)).size > 1) faults.push(`breaks ${word[0]}`);
        }
    }
    const controls = within.querySelectorAll("a[href], button, select, textarea, summary, input:not([type=hidden])");
    for (const control of [...controls].filter(isShown).filter(each => !each.closest(".trail"))) {
        control.scrollIntoView({ block: "center", inline: "nearest" });
        const { x, y, width, height } = control.getClientRects()[0];
        const hit = document.elementFromPoint(x + width / 2, y + height / 2);
        if (!control.contains(hit) || x < 0 || x + width > innerWidth + 1 || width < 12)
            faults.push(`hides ${control.ariaLabel || control.innerText || control.name}`);
    }
    scrollTo(0, 0);
    return faults;
}"""


def assert_main_fits(page):
    faults = page.evaluate(LAYOUT_FAULTS)
    assert not faults, faults
