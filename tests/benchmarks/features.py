"""Each feature's seconds, by each way of using it: python tests/benchmarks/features.py SEQUENCE SECONDS [FILTER]

The sequence, a rendered walk, is made into SECONDS of 1080p. FILTER is a regular expression for the lines to
measure, such as "command auto|browser". Run it twice, so that compiling is left out.
"""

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

from pages import counter_at
from posefold import api
from posefold.export.files import SUFFIXES
from posefold.formats.trc import write_trc
from posefold.progress import ignore_progress
from posefold_web.client import Client
from servers import POSEFOLD, Server, wait_until

METHODS = ["auto", "hms", "hms-ma", "mplc", "mp", "lc", "pf-tle", "apf", "torus"]
PAGES = ["/", "/runs/", "/experiments/", "/actions/", "/library/", "/upload/", "/bin/", "/team/"]
HOURS_MS = 3 * 3600 * 1000


def wanted(way, features):
    return [feature for feature in features if re.search("".join(sys.argv[3:]), f"{way} {feature}")]


@contextmanager
def timing(label):
    started, notes = time.perf_counter(), []
    yield notes
    print(f"{label:36}{time.perf_counter() - started:8.2f} s", *notes, flush=True)


def cameras_for(method):
    return ["cam1"] if method == "torus" else []


def by_command(work):
    commands = {"--help": ["--help"]}
    for method in METHODS:
        only = [word for name in cameras_for(method) for word in ("--cameras", name)]
        commands[method] = ["track", work / "walk", "--out", work / method, "--method", method, *only]
    commands["train"] = ["train", work / "lesson.trc", "--name", "stroll", "--out", work / "stroll.npz"]
    for kind, suffix in SUFFIXES.items():
        commands[f"export {kind}"] = ["export", work / "auto", "--format", kind, "--out", work / f"out{suffix}"]
    for feature in wanted("command", commands):
        with timing(f"command {feature}") as notes:
            # Started directly, a child would count this process's memory as its own.
            words = ["time", "--format", "%M", "--output", work / "peak", *POSEFOLD, *commands[feature]]
            subprocess.run(words, stdout=subprocess.DEVNULL, check=True)
            notes.append(f"{int((work / 'peak').read_text()) / 1024:6.0f} MB")


def by_python(work):
    for method in wanted("python", METHODS):
        with timing(f"python {method}"):
            api.track(work / "walk", method=method, cameras=cameras_for(method)).save(work / method)
    for feature in wanted("python", [f"export {kind}" for kind in SUFFIXES]):
        result, kind = api.Track.load(work / "auto"), feature.split()[1]
        with timing(f"python {feature}"):
            api.export(result, kind, work / f"out{SUFFIXES[kind]}")


def by_browser(work, server, page):
    """Returns the sequence, and its run of auto."""
    page.goto("/upload/")
    with timing("browser upload"):
        page.get_by_label("Choose a folder").set_input_files(work / "walk")
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("button", name="Save").wait_for()
    with timing("browser auto, from the upload's end"):
        page.get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Start run").click()
        counter_at(page, 0)
    run = server.api("GET", "runs/").json()["results"][0]
    sequence = f"/sequences/{run['sequence']}/"
    for address in wanted("browser", [*PAGES, sequence, f"{sequence}cameras/", f"/runs/{run['id']}/report/"]):
        with timing("browser " + re.sub(r"[\w-]{36}", "ID", address)):
            page.goto(address)
    with timing("browser /runs/ID/"):
        page.goto(run["page"])
        counter_at(page, 0)
    page.goto("/")
    return run


def by_rest(work, client, run):
    for _ in wanted("rest", ["upload and proxies"]):
        with timing("rest upload"):
            options = {"dataset": "Again", "subject": "", "fps": None, "offsets_s": {}, "progress": ignore_progress}
            sequence = client.upload(work / "walk", **options)
        with timing("rest proxies"):
            client.wait_for(f"sequences/{sequence['id']}/", ignore_progress)
    for method in wanted("rest", METHODS):
        with timing(f"rest {method}") as notes:
            request = {"sequence": run["sequence"], "method": method, "cameras": cameras_for(method)}
            started = client.call("POST", "runs/", json=request).json()
            done = client.wait_for(f"runs/{started['id']}/", ignore_progress)
            notes.append(f"{done['mean_error_mm']:6.0f} mm")
    for _ in wanted("rest", ["train"]):
        with timing("rest train"):
            files = {"motions": ("lesson.trc", (work / "lesson.trc").read_bytes())}
            action = client.call("POST", "actions/", data={"name": "stroll", "kind": "auto"}, files=files).json()
            client.wait_for(f"actions/{action['id']}/", ignore_progress)
    for _ in wanted("rest", ["re-track"]):
        swap = {"key": "swap:1", "kind": "swap", "data": {"run": run["id"], "first": 30, "last": 35, "limbs": "arms"}}
        client.call("POST", f"sequences/{run['sequence']}/annotations/", json=swap)
        with timing("rest re-track"):
            child = client.call("POST", f"runs/{run['id']}/retrack/").json()
            client.wait_for(f"runs/{child['id']}/", ignore_progress)
    for feature in wanted("rest", [f"export {kind}" for kind in SUFFIXES]):
        with timing(f"rest {feature}"):
            if feature == "export video":
                overlay = f"runs/{run['id']}/overlay/"
                wait_until(
                    lambda path=overlay: time.sleep(0.2) or client.call("POST", path).json()["status"] == "done", 7200
                )
            client.call("GET", f"runs/{run['id']}/{feature.replace(' ', '/')}/")


def print_peaks(server):
    for line in subprocess.check_output(["pgrep", "-ag", str(server.processes[0].pid)], text=True).splitlines():
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc", line.split()[0], "status").read_text())[1]
        print(f"Peak of {line.split('-m ')[-1]}: {int(peak) / 1024:.0f} MB", flush=True)


def on_a_server(work):
    server = Server(work / "data")
    server.log_in()
    server.start()
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=server.url)
            page.set_default_timeout(HOURS_MS)
            page.goto(server.command("adduser", "tester", "--team", "Lab").stdout.split()[-1])
            for field in page.locator("[type=password]").all():
                field.fill("a long phrase")
            page.get_by_role("button").click()
            run = by_browser(work, server, page)
        print_peaks(server)
        by_rest(work, Client(server.url, server.token), run)
        print_peaks(server)
    finally:
        server.kill()


if __name__ == "__main__":
    os.environ["NO_PROXY"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        write_trc(Path(scratch, "lesson.trc"), make_full_hd(Path(sys.argv[1]), Path(scratch, "walk"), int(sys.argv[2])))
        by_command(Path(scratch))
        by_python(Path(scratch))
        on_a_server(Path(scratch))
