"""Steps that several browser tests take."""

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
    """Where a point in the room shows on the page, in a view that is not zoomed."""
    box = page.locator("#views canvas").nth(view).bounding_box()
    sides, size = np.array([box["width"], box["height"]]), np.array(proxy.known_size)
    return (box["x"], box["y"]) + sides / 2 + (proxy.project(point) - (size - 1) / 2) * (sides / size).min()
