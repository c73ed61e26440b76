import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from pages import assert_main_fits, run_file, upload

EYE = np.array([0, 3300, 3700])


@pytest.fixture(scope="module")
def run_url(context, walk):
    page = context.new_page()
    page.goto("/upload/")
    upload(page, walk)
    page.get_by_text("Cameras, frames and seed").click()
    for camera in ("cam1", "cam3", "cam4"):
        page.get_by_role("checkbox", name=camera).uncheck()
    page.get_by_role("button", name="Start run").click()
    page.locator("#counter", has_text="Frame 0").wait_for()
    return page.url


def on_screen(view_deg, phase, size):
    """Where points of the torus show from the first viewpoint, and whether they face it."""
    around, over = np.radians(view_deg), 2 * np.pi * np.array(phase)
    ring = np.column_stack([np.sin(around), 0 * around, np.cos(around)])
    normals = ring * np.cos(over)[:, None] + np.outer(np.sin(over), [0, 1, 0])
    rays = 1000 * ring + 400 * normals - EYE
    forward = -EYE / np.linalg.norm(EYE)
    plane = np.column_stack([rays[:, 0], rays @ np.cross(forward, [1, 0, 0])]) / (rays @ forward)[:, None]
    facing = np.vecdot(normals, rays) < -0.3 * np.linalg.norm(rays, axis=1)
    return np.array(size) / 2 + plane * size[1] / 2 / np.tan(np.radians(17.5)), facing


def picture_of(canvas):
    return cv2.imdecode(np.frombuffer(canvas.screenshot(), np.uint8), cv2.IMREAD_COLOR).astype(int)


def share_drawn(pixels, is_its_colour):
    near = cv2.dilate(is_its_colour.astype(np.uint8), np.ones((7, 7)))
    return near[*np.rint(pixels).astype(int).T[::-1]].mean()


def test_both_trajectories_and_the_marker_are_on_the_torus(page, run_url):
    page.goto(run_url)
    found, truth = (run_file(page, run_url, f"{name}.json").json() for name in ("trajectory", "evaluation"))
    canvas = page.locator("#torus canvas")
    for frame in (5, 40):
        page.locator("#counter", has_text="Frame").wait_for()
        page.locator("#scrub").fill(str(frame))
        expect(page.locator("#counter")).to_contain_text(f"Frame {frame} ")
        picture = picture_of(canvas)
        estimate, facing = on_screen(found["viewDeg"], found["phase"], picture.shape[1::-1])
        rows, columns = np.nonzero(cv2.erode(np.uint8(picture.min(axis=2) > 250), np.ones((3, 3))))
        assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(estimate[frame], abs=1.5)
    true, true_facing = on_screen(truth["true_view_deg"], truth["true_phase"], picture.shape[1::-1])
    assert min(facing.sum(), true_facing.sum()) > 15
    assert share_drawn(true[true_facing], picture[..., 1] - picture[..., 0] > 50) > 0.8
    assert share_drawn(estimate[facing], picture[..., [0, 2]].max(axis=2) - picture[..., 1] > 80) > 0.8

    target = int(np.flatnonzero(facing)[8])
    canvas.click(position=dict(zip("xy", estimate[target].tolist(), strict=True)))
    expect(page.locator("#counter")).to_contain_text(f"Frame {target} ")
    before, box = picture_of(canvas), canvas.bounding_box()
    canvas.hover()
    page.mouse.down()
    page.mouse.move(box["x"] + 60, box["y"] + 60)
    page.mouse.up()
    assert np.abs(picture_of(canvas) - before).mean() > 1
    expect(page.locator("#counter")).to_contain_text(f"Frame {target} ")


def test_the_page_shows_silhouettes_errors_and_the_caveat(page, run_url):
    page.goto(run_url)
    expect(page.locator("#counter")).to_contain_text("phase")
    observed, synthesised = (picture_of(c).min(axis=2) > 200 for c in page.locator("#silhouettes canvas").all())
    width = min(observed.shape[1], synthesised.shape[1])
    assert (observed[:, :width] & synthesised[:, :width]).sum() > 0.7 * observed.sum() > 300
    expect(page.locator("#plots figure:visible")).to_have_count(5)
    expect(page.locator("aside")).to_contain_text("steps a minute")
    expect(page.locator("aside")).to_contain_text("not this person's measured joints")
    page.get_by_text("1 warning").click()
    for width in (390, 768, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert_main_fits(page)
