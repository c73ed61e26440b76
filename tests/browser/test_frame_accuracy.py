"""Picture, overlay and counter, on clips that say which frame they are and where the one tracked joint is."""

import shutil
import sqlite3
from contextlib import closing
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from firefox import firefox_tab
from pages import import_motion
from posefold.body.skeleton import LEFT_WRIST
from posefold.data.motion import Motion
from posefold.demo.scene import demo_cameras
from posefold.formats.calibration import calibration_toml, read_calibration
from posefold.geometry.camera import nearest_point
from posefold_web.client import Client

FRAMES = 180  # with fewer, the page would wait for the proxies and never show clips
# Steps of one, short and long jumps either way, both ends, and both sides of the key frames, which are 15 apart.
SEEKS = [[1], [2], [14], [15], [16], [15], [14], [29], [45], [44], [FRAMES - 1], [FRAMES - 2], [0], [150], [91]]
SEEKS += [[170, 37], [38], [3, 52], [60, 59], [120, 121, 7]]
WAITS_MS = [20, 45, 70, 95, 120, 150]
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
# Those readings after each seek, and while playing and just after pausing. It runs in the page, in any browser.
SEEK_AND_PAUSE = """async ([seeks, waitsMs]) => {
    const [read, readings] = [READ, []];
    const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
    async function until(element, start) {
        for (const end = Date.now() + 90000; !element.textContent.startsWith(start); await sleep(2))
            if (Date.now() > end) throw new Error(`Waited in vain for ${start}: ${problem.textContent}`);
    }
    await until(counter, "Frame ");
    for (const frames of seeks) {
        for (const frame of frames) Object.assign(scrub, { value: frame }).dispatchEvent(new Event("input"));
        await until(counter, `Frame ${frames.at(-1)} `);
        readings.push(read());
    }
    for (const ms of waitsMs) {
        play.click();
        await until(play, "Pause");
        await sleep(ms);
        readings.push(read());
        play.click();
        await until(play, "Play");
        readings.push(read());
    }
    return readings;
}""".replace("READ", READ)
# Without a graphics card, drawing the 3D view would take most of the time.
HIDE_3D = "addEventListener('DOMContentLoaded', () => { scene.style.display = 'none'; })"
WITHOUT_WEB_CODECS = "delete window.VideoDecoder"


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


def numbered_run(server, folder, cameras, *, frames=FRAMES, variable_rate=False):
    rng = np.random.default_rng(0)
    middle = nearest_point(np.array([c.centre for c in cameras]), np.array([c.rotation[2] for c in cameras]))
    points = [p for p in middle + rng.uniform(-900, 900, (9 * FRAMES, 3)) if all(well_inside(c, p) for c in cameras)]
    joints = np.full((frames, 15, 3), np.nan)
    joints[:, LEFT_WRIST] = points[:frames]
    gaps_ms = rng.choice([17, 33, 120], frames, p=[0.4, 0.5, 0.1]) if variable_rate else np.full(frames, 40)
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


def assert_all_agree(page, seeks, waits_ms=(), views=4):
    """Each seek is a list of frames, asked for in one instant, so that the last overtakes the others."""
    moments = page.evaluate(SEEK_AND_PAUSE, [seeks, list(waits_ms)])
    assert len(moments) == len(seeks) + 2 * len(waits_ms)
    for readings in moments:
        assert [each["number"] for each in readings] == [readings[0]["counter"]] * views
        assert all(each["miss"] < 1 for each in readings)


@pytest.mark.parametrize("script", ["", WITHOUT_WEB_CODECS], ids=["WebCodecs", "video"])
def test_picture_overlay_and_counter_agree_after_seeks_and_pauses(page, run_url, script):
    page.add_init_script(f"{HIDE_3D}; {script}")
    page.goto(run_url)
    assert_all_agree(page, SEEKS, WAITS_MS)


@pytest.mark.parametrize("run_url", ["constant rate"], indirect=True)
def test_they_agree_in_firefox(context, server, run_url, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs firefox-esr on PATH")
    with firefox_tab(program, tmp_path) as tab:
        tab.add_cookies(context.cookies())
        for script in (HIDE_3D, WITHOUT_WEB_CODECS):
            tab.add_init_script(script)
            tab.goto(server.url + run_url)
            assert tab.evaluate("() => 'VideoDecoder' in window") == (script != WITHOUT_WEB_CODECS)
            assert_all_agree(tab, SEEKS, WAITS_MS)


def set_proxies(server, proxies, status):
    """Of the latest sequence, as if a worker were still making them, or had."""
    with closing(sqlite3.connect(server.data / "posefold.sqlite3")) as database, database:
        pk, job, before = database.execute(
            "SELECT id, job_id, proxies FROM datasets_sequence ORDER BY created DESC"
        ).fetchone()
        database.execute("UPDATE datasets_sequence SET proxies = ? WHERE id = ?", [proxies, pk])
        database.execute("UPDATE jobs_job SET status = ?, progress = 0, due = '2999-01-01' WHERE id = ?", [status, job])
    return before


@pytest.mark.parametrize("script", ["", WITHOUT_WEB_CODECS], ids=["WebCodecs", "video"])
def test_clips_stand_in_until_the_proxies_are_made(page, server, run_url, script):
    page.add_init_script(f"{HIDE_3D}; {script}")
    made, asked = set_proxies(server, None, "running"), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(run_url)
    assert_all_agree(page, [[frame] for frame in (28, 29, 30, 31, FRAMES - 1, 100, 5)])
    assert [url for url in asked if "/proxies/0.mp4" in url] == []
    with page.expect_request("**/proxies/0.mp4*"):
        set_proxies(server, made, "done")
    assert_all_agree(page, [[150]])


def test_the_overlay_holds_through_real_distortion_and_roll(page, server, shared, tmp_path):
    page.set_viewport_size({"width": 1600, "height": 1100})  # so that a screen's pixel is no larger than the video's
    url = numbered_run(server, tmp_path, read_calibration(shared / "real/lee_walk/calibration.toml"), frames=6)
    for camera in range(1, 5):
        page.goto(f"{url}&view=cam{camera}")
        assert_all_agree(page, [[frame] for frame in range(6)], views=1)
