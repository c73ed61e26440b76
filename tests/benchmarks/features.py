"""Each feature's seconds, by each way of using it. Run it twice, so that compiling is left out.

The command's and Python's are of one process, whole and within the API's function. So are REST's and the browser's of
one job: until the API says that it is done, and until the page shows it.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1]))
from full_hd import make_full_hd

from pages import counter_at, seek
from posefold.export.files import SUFFIXES
from posefold.formats.motion.trc import write_trc
from posefold.progress import ignore_progress
from posefold_web.client import Client
from servers import POSEFOLD, Server

METHODS = ["auto", "hms", "hms-ma", "mplc", "mp", "lc", "pf-tle", "apf", "torus"]
PAGES = ["/", "/runs/", "/experiments/", "/actions/", "/library/", "/upload/", "/bin/", "/team/", "/account/"]
EXPORT_LINKS = {"opensim": "OpenSim TRC", "c3d": "C3D", "bvh": "BVH", "csv": "CSV with angles"}
TIMED_COMMAND = [sys.executable, Path(__file__).with_name("timed_command.py")]
HOURS_MS = 3 * 3600 * 1000


def wanted(way, features):
    return [feature for feature in features if re.search(options.only, f"{way} {feature}")]


@contextmanager
def timing(label):
    """Gives what prints a reading on the way."""
    started = time.perf_counter()

    def reading(label, note=""):
        print(f"{label:42}{time.perf_counter() - started:8.2f} s  {note}", flush=True)

    yield reading
    if label:
        reading(label)


def by_command(work):
    commands = {"--help": ["--help"]}
    for method in METHODS:
        only = ["--cameras", "cam1"] * (method == "torus")
        commands[method] = ["track", work / "walk", "--out", work / method, "--method", method, *only]
    commands["check"] = ["calibrate", work / "walk", "--refine", "--out", work / "rig.toml"]
    commands["train"] = ["train", work / "lesson.trc", "--name", "stroll", "--out", work / "stroll.npz"]
    for kind, suffix in SUFFIXES.items():
        commands[f"export {kind}"] = ["export", work / "auto", "--format", kind, "--out", work / f"out{suffix}"]
    for feature in wanted("command", commands):
        in_the_api = feature not in ("--help", "train")
        # Started directly, a child would count this process's memory as its own.
        words = ["time", "--format", "%M", "--output", work / "peak", *(TIMED_COMMAND if in_the_api else POSEFOLD)]
        with timing("") as reading:
            printed = subprocess.run([*words, *commands[feature]], stdout=subprocess.PIPE, text=True, check=True).stdout
            python = f"; python {printed.split()[-1]} s" * in_the_api
            reading(f"command {feature}", f"{int((work / 'peak').read_text()) / 1024:.0f} MB{python}")


def upload_and_track(work, page):
    page.goto("/upload/")
    with timing("browser upload"):
        page.get_by_label("Choose a folder").set_input_files(work / "walk")
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("button", name="Save").wait_for()
    with timing("browser auto, from the upload's end"):
        page.get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Start run").click()
        counter_at(page, 0)
    with timing("browser seek, just afterwards"):
        seek(page, int(page.locator("#scrub").get_attribute("max")) * 3 // 4)
    if options.picture:
        page.screenshot(path=options.picture)


def open_pages(page, run):
    sequence = f"/sequences/{run['sequence']}/"
    own = [sequence, f"{sequence}cameras/", f"{run['page']}report/", f"/runs/compare/?run={run['id']}", run["page"]]
    for address in [*PAGES, *own]:
        with timing("page " + re.sub(r"[\w-]{36}", "ID", address)):
            page.goto(address)
            if address == run["page"]:
                counter_at(page, 0)
    page.goto("/")


def upload_by_rest(work, client):
    with timing("rest upload"):
        choices = {"dataset": "Again", "subject": "", "fps": None, "offsets_s": {}, "progress": ignore_progress}
        sequence = client.upload(work / "walk", **choices)
    with timing("rest proxies"):
        client.wait_for(f"sequences/{sequence['id']}/", ignore_progress)


def start_a_run(page, client, sequence, method):
    page.goto(f"/sequences/{sequence}/")
    page.locator("#new-run [name=method]").select_option(method)
    if method == "torus":
        page.get_by_text("Cameras, frames and seed").click()
        for box in page.locator("[name=cameras]").all()[1:]:
            box.uncheck()
    with timing(f"browser {method}") as reading:
        page.get_by_role("button", name="Start run").click()
        path, stages = f"runs/{page.url.split('/')[4]}/", set()
        while (run := client.call("GET", path).json())["status"] in ("queued", "running"):
            if run["job"]["stage"] == "Tracking" and "Building the hull" in stages and method == "hms":
                reading("rest hull")
                stages.clear()
            stages.add(run["job"]["stage"])
            time.sleep(max(0.1, options.seconds / 1000))
        reading(f"rest {method}", f"{run['mean_error_mm']:.0f} mm")
        counter_at(page, 0)


def train(work, page, client):
    page.goto("/actions/")
    page.get_by_label("Name").fill("stroll")
    page.get_by_label("Motion files").set_input_files(work / "lesson.trc")
    with timing("browser train") as reading:
        with page.expect_navigation():
            page.get_by_role("button", name="Train").click()
        client.wait_for(f"actions/{client.call('GET', 'actions/').json()['results'][0]['id']}/", ignore_progress)
        reading("rest train")
        page.locator("[data-busy]").wait_for(state="detached")


def retrack(page, client, run):
    swap = {"key": "swap:1", "kind": "swap", "data": {"run": run["id"], "first": 30, "last": 35, "limbs": "arms"}}
    client.call("POST", f"sequences/{run['sequence']}/annotations/", json=swap)
    page.goto(run["page"])
    counter_at(page, 0)
    with timing("browser re-track") as reading:
        with page.expect_response("**/retrack/") as child:
            page.locator("#retrack").click()
        child = child.value.json()
        client.wait_for(f"runs/{child['id']}/", ignore_progress)
        reading("rest re-track")
        page.wait_for_url(f"**/{child['id']}/**")
        counter_at(page, 0)


def export(page, client, run, kind):
    page.goto(f"{run['page']}report/")
    if kind == "video":
        with timing("browser overlay") as reading:
            page.get_by_role("button", name="Make the overlay video").click()
            while client.call("POST", f"runs/{run['id']}/overlay/").json()["status"] in ("queued", "running"):
                time.sleep(max(0.1, options.seconds / 1000))
            reading("rest overlay")
            page.get_by_role("link", name="Overlay video").wait_for()
    with timing(f"rest export {kind}"):
        client.call("GET", f"runs/{run['id']}/export/{kind}/")
    with timing(f"browser export {kind}"):
        with page.expect_download() as download:
            page.get_by_role("link", name=EXPORT_LINKS.get(kind, "Overlay video")).click()
        download.value.path()


def print_peaks(server):
    peaks = []
    for line in subprocess.check_output(["pgrep", "-ag", str(server.processes[0].pid)], text=True).splitlines():
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc", line.split()[0], "status").read_text())[1]
        peaks.append(f"{line.split('posefold ')[-1].split()[0]} {int(peak) / 1024:.0f} MB")
    print("  peaks so far:", ", ".join(peaks), flush=True)


def on_a_server(work, server, page):
    page.set_default_timeout(HOURS_MS)
    page.goto(server.command("adduser", "tester", "--team", "Lab").stdout.split()[-1])
    for field in page.locator("[type=password]").all():
        field.fill("a long phrase")
    page.get_by_role("button").click()
    upload_and_track(work, page)
    client, run = Client(server.url, server.token), server.api("GET", "runs/").json()["results"][0]
    page.goto("/team/")
    with timing("the rest of the proxies"):
        client.wait_for(f"sequences/{run['sequence']}/", ignore_progress)
    steps = {
        "pages": lambda: open_pages(page, run),
        "re-track": lambda: retrack(page, client, run),
        "train": lambda: train(work, page, client),
        **{method: lambda method=method: start_a_run(page, client, run["sequence"], method) for method in METHODS},
        **{f"export {kind}": lambda kind=kind: export(page, client, run, kind) for kind in SUFFIXES},
        "upload": lambda: upload_by_rest(work, client),
    }
    for step in wanted("server", steps):
        print_peaks(server)
        steps[step]()
    print_peaks(server)


def main(work):
    write_trc(work / "lesson.trc", make_full_hd(options.sequence, work / "walk", options.seconds))
    by_command(work)
    if not re.search("server|^$", options.only):
        return
    server = Server(work / "data")
    server.log_in()
    server.start()
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            on_a_server(work, server, browser.new_page(base_url=server.url))
    finally:
        server.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", type=Path, help="A rendered walk, which is made into 1080p.")
    parser.add_argument("seconds", type=int)
    parser.add_argument("only", nargs="?", default="", help='A regular expression, as in "command auto|server hms$".')
    parser.add_argument("--picture", help="A file for a screenshot of the first result.")
    options, os.environ["NO_PROXY"] = parser.parse_args(), "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
