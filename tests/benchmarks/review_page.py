"""The review page in Chromium: python tests/benchmarks/review_page.py SEQUENCE

The sequence needs MP4 videos, a background and a truth.trc. Its ten-minute twin is the same footage, proxies, poses
and observations looped.
"""

import re
import shutil
import sqlite3
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1]))
from pages import counter_at, import_motion, submit
from posefold.body.skeleton import JOINTS, LEFT_ELBOW, LEFT_WRIST
from posefold.data.jointed import JointedMotion
from posefold.data.motion import Motion
from posefold.data.observations import ObservationStore
from posefold.data.track import Track
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.trc import write_trc
from posefold.formats.sequence import open_sequence
from servers import Server

ARM, LOST_FRAMES = [LEFT_ELBOW, LEFT_WRIST], 45
FIRST_PICTURE = """new MutationObserver(() => {
    if (document.querySelector("#counter")?.textContent) window.shownAt ??= performance.now();
}).observe(document, { childList: true, subtree: true })"""
SEEKS = """async frames => {
    const times = [];
    for (const frame of frames) {
        const started = performance.now();
        const shown = new Promise(resolve => new MutationObserver(resolve).observe(counter, { childList: true }));
        scrub.value = frame; scrub.dispatchEvent(new Event("input"));
        await shown; await new Promise(requestAnimationFrame);
        times.push(performance.now() - started);
    }
    return times;
}"""
PLAYING = """async () => {
    const shown = new Set();
    new MutationObserver(() => shown.add(counter.textContent)).observe(counter, { childList: true });
    play.click(); await new Promise(resolve => setTimeout(resolve, 3000)); play.click();
    return shown.size / 3;
}"""


def write_looped(path, once, times, seconds):
    with av.open(str(once)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for turn in range(times):
            with av.open(str(once)) as again:
                for packet in (each for each in again.demux(video=0) if each.size):
                    shift = round(turn * seconds / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    target.mux(packet)


def looped(server, sequence, truth, times):
    folder = server.data / "sequences" / sequence
    for video in [path for kind in ("input/videos", "input/masks", "proxies") for path in folder.glob(f"{kind}/*")]:
        once = video.rename(server.data / f"once{video.suffix}")
        write_looped(video, once, times, len(truth.joints) / truth.fps)
    long = Motion(np.tile(truth.joints, (times, 1, 1)), truth.fps)
    write_trc(folder / "input" / "truth.trc", long)
    with sqlite3.connect(server.data / "posefold.sqlite3") as database:
        statement = "UPDATE datasets_sequence SET frame_count = ?1, proxies = json_set(proxies, '$.frame_count', ?1)"
        database.execute(statement, [len(long.joints)])
    return long


def tiled(track, times):
    """A result of `auto` over and over, with its poses and observations."""

    def tile(values):
        return np.concatenate([values] * times)

    count, store = len(track.actions), ObservationStore()
    for frame in range(count * times):
        observations = track.jointed.observations.of([frame % count])
        observations["frame"] = frame
        store.add(observations)
    return replace(
        track,
        motion=Motion(tile(track.motion.joints), track.motion.fps, landmarks=tile(track.motion.landmarks)),
        actions=track.actions * times,
        jointed=JointedMotion(tile(track.jointed.poses), store),
        **{name: tile(getattr(track, name)) for name in ("confidence", "joint_confidence", "landmark_confidence")},
    )


def measure(new_page, server, run, times, truth, cameras, middle):
    result = tiled(Track.load(server.data / "runs" / run["id"] / "result"), times)
    joints, lost = result.motion.joints, slice(middle - LOST_FRAMES // 2, middle + LOST_FRAMES // 2 + 1)
    joints[lost, ARM] += [(150, 100, 150), (300, 200, 380)]
    parent = import_motion(server, run["sequence"], result.motion, server.data)
    result.save(server.data / "runs" / parent["id"] / "result")  # an import has no poses or observations
    for web_codecs in (False, True):
        page = new_page()
        page.add_init_script(FIRST_PICTURE + ("" if web_codecs else "; delete window.VideoDecoder"))
        page.goto(parent["page"])
        page.locator("#scene canvas").wait_for()
        first = page.evaluate("shownAt") / 1000
        seeks = page.evaluate(SEEKS, np.random.default_rng(0).integers(len(joints), size=40).tolist())
        print(
            f"  {'With' if web_codecs else 'Without'} WebCodecs: first picture {first:.2f} s, "
            f"median seek {np.median(seeks):.0f} ms, {page.evaluate(PLAYING):.0f} frames/s"
        )
    for camera, joint in [(camera, joint) for camera in cameras[:2] for joint in ARM]:
        data = {"frame": middle, "camera": camera.name, "joint": JOINTS[joint]}
        data["points"] = [camera.project(truth.joints[middle, joint]).tolist()]
        edit = {"key": f"pin:{middle}:{JOINTS[joint]}:{camera.name}", "kind": "pin", "data": data}
        server.api("POST", f"sequences/{run['sequence']}/annotations/", json=edit).raise_for_status()
    page.goto(f"{parent['page']}?frame={middle}")
    page.locator("#scene canvas").wait_for()
    started = time.perf_counter()
    page.get_by_role("button", name="Re-track").click()
    page.get_by_text(re.compile("These are the new poses|Re-tracked in frames")).wait_for()
    shown = time.perf_counter() - started
    page.get_by_text("Re-tracked in frames").wait_for()
    counter_at(page, middle)
    seconds, child = time.perf_counter() - started, page.url.split("/")[4]
    (server.data / "child.trc").write_bytes(server.api("GET", f"runs/{child}/files/joints.trc/").content)
    errors = [
        np.linalg.norm(j - truth.joints, axis=2)[lost, ARM].mean()
        for j in (joints, read_motion(server.data / "child.trc").joints)
    ]
    print(f"  Re-track: {errors[0]:.0f} to {errors[1]:.0f} mm, on screen in {shown:.1f} s; its page in {seconds:.1f} s")
    page.close()


if __name__ == "__main__":
    source = Path(sys.argv[1])
    truth, cameras = read_motion(source / "truth.trc"), open_sequence(source).cameras
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        server = Server(Path(scratch, "data"))
        server.log_in()
        server.start()
        try:
            context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context(
                base_url=server.url
            )
            context.set_default_timeout(120_000)
            page = context.new_page()
            page.goto(server.command("adduser", "tester", "--team", "Lab").stdout.split()[-1])
            for field in page.locator("[type=password]").all():
                field.fill("a long phrase")
            page.get_by_role("button").click()
            run = submit(server, source)
            print(f"{len(truth.joints)} frames")
            measure(context.new_page, server, run, 1, truth, cameras, len(truth.joints) // 2)
            times = round(600 * truth.fps / len(truth.joints))
            print("Ten minutes")
            middle = len(truth.joints) * (times - 3) + len(truth.joints) // 3
            long = looped(server, run["sequence"], truth, times)
            measure(context.new_page, server, run, times, long, cameras, middle)
        finally:
            server.kill()
