"""Picture, overlay and counter, on clips that say which frame they are and where the one tracked joint is."""

import shutil
import sqlite3
from contextlib import closing
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from pages import counter_at, import_motion
from posefold.body.skeleton import LEFT_WRIST
from posefold.data.motion import Motion
from posefold.demo.scene import demo_cameras
from posefold.formats.calibration import calibration_toml, read_calibration
from posefold.geometry.camera import nearest_point
from posefold_web.client import Client

FRAMES = 180  # with fewer, the page would wait for the proxies and never show clips
# Steps of one, short and long jumps either way, both ends, and both sides of the key frames, which are 15 apart.
SEEKS = [1, 2, 14, 15, 16, 15, 14, 29, 45, 44, FRAMES - 1, FRAMES - 2, 0, 60, 75, 91, 37, 38, 52, 7]
# For each view, in the same instant: the counter, the number in the picture, and the white disc's and the blue dot's
# centres. The number is the background's red and green.
READ = """() => [...document.querySelectorAll("#views canvas")].filter(canvas => canvas.offsetParent).map(canvas => {
    const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const sums = [[0, 0, 0], [0, 0, 0]];
    for (let at = 0; at < data.length; at += 4) {
        if (data[at + 2] < 140) continue;
        [data[at + 2] - 140, Math.max(data[at + 2] - data[at] - 60, 0)].forEach((weight, n) => {
            [at / 4 % width, Math.floor(at / 4 / width), 1].forEach((value, axis) => sums[n][axis] += weight * value);
        });
    }
    const [disc, dot] = sums.map(([x, y, weight]) => [x / weight, y / weight]);
    const inward = Math.sign(width / 2 - disc[0]) * width / 12;
    const beside = 4 * (Math.round(disc[1]) * width + Math.round(disc[0] + inward));
    const [high, low] = [0, 1].map(channel => Math.round((data[beside + channel] - 20) / 12));
    const counter = Number(document.querySelector("#counter").textContent.split(" ")[1]);
    return { counter, number: 16 * high + low, miss: Math.hypot(disc[0] - dot[0], disc[1] - dot[1]) };
})"""


def write_clip(path, camera, points, gaps_ms):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"crf": "14", "preset": "veryfast"})
        codec = stream.codec_context
        (codec.width, codec.height), codec.time_base = camera.size, Fraction(1, 1000)
        for number, (pixel, time_ms) in enumerate(zip(camera.project(points), np.cumsum(gaps_ms), strict=True)):
            picture = np.full(
                (*camera.size[::-1], 3), (40, 20 + 12 * (number % 16), 20 + 12 * (number // 16)), np.uint8
            )
            cv2.putText(picture, str(number), (10, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
            cv2.circle(picture, np.rint(16 * pixel).astype(int), 16 * 11, (255, 255, 255), -1, cv2.LINE_AA, shift=4)
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts, frame.time_base = int(time_ms), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def numbered_run(server, folder, cameras, *, variable_rate=False):
    rng = np.random.default_rng(0)
    middle = nearest_point(np.array([c.centre for c in cameras]), np.array([c.rotation[2] for c in cameras]))
    points = [p for p in middle + rng.uniform(-900, 900, (9 * FRAMES, 3)) if all(well_inside(c, p) for c in cameras)]
    joints = np.full((FRAMES, 15, 3), np.nan)
    joints[:, LEFT_WRIST] = points[:FRAMES]
    gaps_ms = rng.choice([17, 33, 120], FRAMES, p=[0.4, 0.5, 0.1]) if variable_rate else np.full(FRAMES, 40)
    (folder / "videos").mkdir()
    (folder / "calibration.toml").write_text(calibration_toml(cameras))
    for camera in cameras:
        write_clip(folder / "videos" / f"{camera.name}.mp4", camera, joints[:, LEFT_WRIST], gaps_ms)
    client = Client(server.url, server.token)
    sequence = client.upload(folder, dataset="A", subject="", fps=None, offsets_s={}, progress=lambda *_: None)
    client.wait_for(f"sequences/{sequence['id']}/", lambda *_: None)
    motion = Motion(joints, sequence["fps"]).timed((np.cumsum(gaps_ms) - gaps_ms[0]) / 1000)
    return import_motion(server, sequence["id"], motion, folder)["page"] + "?follow=0"


def well_inside(camera, point):
    return camera.sees(point) and (np.abs(camera.project(point) / camera.size - 0.5) < 0.42).all()


@pytest.fixture(scope="module", params=["constant rate", "variable rate"])
def run_url(request, context, server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbered")
    return numbered_run(server, folder, demo_cameras(), variable_rate=request.param == "variable rate")


def assert_all_agree(page, views=4):
    readings = page.evaluate(READ)
    assert [each["number"] for each in readings] == [readings[0]["counter"]] * views
    assert max(each["miss"] for each in readings) < 1


def jump(page, *frames):
    """To each in turn, without a pause between them."""
    move = "frames => frames.forEach(n => { scrub.value = n; scrub.dispatchEvent(new Event('input')); })"
    page.evaluate(move, [int(frame) for frame in frames])


def open_without_3d(page, url):
    """Without a graphics card, drawing the 3D view would take most of the time."""
    page.goto(url)
    page.evaluate("scene.style.display = 'none'")
    counter_at(page, 0)


def seek_and_pause(page):
    rng = np.random.default_rng(1)
    for frame in SEEKS:
        overtaken = rng.integers(FRAMES, size=int(frame % 3 == 1))
        jump(page, *overtaken, frame)
        page.wait_for_function("n => counter.textContent.startsWith(`Frame ${n} `)", arg=frame)
        assert_all_agree(page)
    for wait_ms in (20, 45, 70, 95, 120, 150):
        page.keyboard.press("Space")
        page.wait_for_timeout(wait_ms)
        assert_all_agree(page)
        page.keyboard.press("Space")
        page.wait_for_function("() => play.textContent === 'Play'")
        assert_all_agree(page)


@pytest.mark.parametrize("web_codecs", [True, False])
def test_picture_overlay_and_counter_agree_after_seeks_and_pauses(page, run_url, web_codecs):
    if not web_codecs:
        page.add_init_script("delete window.VideoDecoder")
    open_without_3d(page, run_url)
    seek_and_pause(page)


@pytest.mark.parametrize("run_url", ["variable rate"], indirect=True)
def test_they_agree_in_firefox(driver, context, server, run_url):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if not firefox:
        pytest.skip("needs firefox-esr on PATH")
    # This channel drives an ordinary Firefox, through WebDriver BiDi.
    with closing(driver.firefox.launch(channel="moz-firefox", executable_path=firefox)) as browser:
        for script in ("", "delete window.VideoDecoder"):
            page = browser.new_page(base_url=server.url, viewport={"width": 1280, "height": 720})
            page.set_default_timeout(90_000)
            page.context.add_cookies(context.cookies())
            page.add_init_script(script)
            open_without_3d(page, run_url)
            assert page.evaluate("'VideoDecoder' in window") == (not script)
            seek_and_pause(page)
            page.close()


def set_proxies(server, proxies, status):
    """Of the latest sequence, as if a worker were still making them, or had."""
    with closing(sqlite3.connect(server.data / "posefold.sqlite3")) as database, database:
        pk, job, before = database.execute(
            "SELECT id, job_id, proxies FROM datasets_sequence ORDER BY created DESC"
        ).fetchone()
        database.execute("UPDATE datasets_sequence SET proxies = ? WHERE id = ?", [proxies, pk])
        database.execute("UPDATE jobs_job SET status = ?, progress = 0, due = '2999-01-01' WHERE id = ?", [status, job])
    return before


@pytest.mark.parametrize("web_codecs", [True, False])
def test_clips_stand_in_until_the_proxies_are_made(page, server, run_url, web_codecs):
    if not web_codecs:
        page.add_init_script("delete window.VideoDecoder")
    made, asked = set_proxies(server, None, "running"), []
    page.on("request", lambda request: asked.append(request.url))
    open_without_3d(page, run_url)
    for frame in (28, 29, 30, 31, FRAMES - 1, 100, 5):
        jump(page, frame)
        counter_at(page, frame)
        assert_all_agree(page)
    assert [url for url in asked if "/proxies/0.mp4" in url] == []
    with page.expect_request("**/proxies/0.mp4*"):
        set_proxies(server, made, "done")
    jump(page, 80)
    counter_at(page, 80)
    assert_all_agree(page)


def test_the_overlay_holds_through_real_distortion_and_roll(page, server, shared, tmp_path):
    page.set_viewport_size({"width": 1600, "height": 1100})  # so that a screen's pixel is no larger than the video's
    url = numbered_run(server, tmp_path, read_calibration(shared / "real/lee_walk/calibration.toml"))
    for camera in range(1, 5):
        page.goto(f"{url}&view=cam{camera}")
        for frame in range(0, FRAMES, 35):
            counter_at(page, 0) if frame == 0 else jump(page, frame)
            counter_at(page, frame)
            assert_all_agree(page, views=1)
