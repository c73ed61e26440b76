"""The server under load and under faults: python tests/benchmarks/platform_load.py SEQUENCE

The sequence needs videos in MP4 and a truth.trc. With POSEFOLD_DATABASE_URL and POSEFOLD_BROKER_URL set, those
services are used; the database must be empty. It needs Linux, and 5 GB of disk.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

sys.path.append(str(Path(__file__).parents[1]))
from servers import Server, wait_until

FILL = """
import django, random, uuid; django.setup()
from django.test import Client
from posefold_web.jobs.models import Job
from posefold_web.runs.models import Run, Tag
run = Run.objects.exclude(record=None).first()
fields = {f.attname: getattr(run, f.attname) for f in Run._meta.fields if f.name not in ("id", "job", "mean_error_mm")}
jobs = Job.objects.bulk_create(Job(kind="track", subject=uuid.uuid4(), status="done") for _ in range(10_000))
runs = Run.objects.bulk_create((Run(**fields, job=job, mean_error_mm=random.random()) for job in jobs), 500)
Tag.objects.bulk_create(Tag(run=run, name=f"t{n % 50}") for n, run in enumerate(runs))
client = Client(); client.force_login(run.author); print(client.cookies["posefold_session"].value, run.sequence_id)
"""


def job_of(server, run):
    return server.api("GET", f"runs/{run}/").json()["job"]


def start_run(server, sequence, *words):
    return server.command(*server.submitting(sequence, *words)).stdout.split()[1]


def cut_upload(server, sequence, work):
    folder = shutil.copytree(sequence, work / "large", copy_function=shutil.copyfile)
    video = next((folder / "videos").iterdir())
    with video.open("ab") as file:  # in a box that players skip
        file.write((2**31 + 8).to_bytes(4) + b"free")
        file.truncate(file.tell() + 2**31)
    started, words = time.perf_counter(), server.submitting(folder, "--frames", ":5", "--wait")
    client = server.spawn(*words)
    part = wait_until(lambda: [f for f in server.data.glob("sequences/*/parts/*") if f.stat().st_size > 2**30])[0]
    client.kill()
    kept, inode = part.stat().st_size, part.stat().st_ino
    server.command(*words)
    assert next(server.data.glob(f"sequences/*/input/videos/{video.name}")).stat().st_ino == inode
    peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.processes[0].pid}/status").read_text())[1]
    print(f"2 GB cut at {kept / 2**30:.2f} GB, resumed and tracked in {time.perf_counter() - started:.0f} s")
    print(f"The server's peak: {int(peak_kb) / 1024:.0f} MB")


def faults(server, sequence):
    def whole_server():
        server.kill()
        server.start()

    words, usual = ["--method", "hms", "--start-pose", sequence / "truth.trc"], None
    cases = [(None, None)] + [
        (k, s) for k in (server.kill_workers, whole_server) for s in ("Building the hull", "Tracking")
    ]
    for kill, stage in cases:
        for hulls in server.data.glob("sequences/*/hulls"):
            shutil.rmtree(hulls)
        run, started = start_run(server, sequence, *words), time.perf_counter()
        if kill:
            wait_until(lambda run=run, stage=stage: (job := job_of(server, run))["stage"] == stage and job["progress"])
            kill()
        wait_until(lambda run=run: job_of(server, run)["status"] == "done")
        seconds = time.perf_counter() - started
        usual = usual or seconds
        print(f"{kill.__name__} during {stage}: {seconds - usual:+.0f} s" if kill else f"A usual run: {usual:.0f} s")
    run = start_run(server, sequence)
    wait_until(lambda: job_of(server, run)["progress"] > 0.1)
    started = time.perf_counter()
    server.api("POST", f"runs/{run}/cancel/")
    wait_until(lambda: not list((server.data / "scratch").iterdir()))
    print(f"Cancelled, and the worker free, in {time.perf_counter() - started:.2f} s")


def lists(server, sequence):
    environment = server.environment | {"DJANGO_SETTINGS_MODULE": "posefold_web.settings"}
    session, own = subprocess.check_output([sys.executable, "-c", FILL], env=environment, text=True).split()
    queries = ["", "?page=200", "?ordering=mean_error_mm&page=100", "?search=t7", "?status=done&method=hms"]
    paths = [f"{root}runs/{query}" for root in ("/", "/api/v1/") for query in queries]
    paths += ["/", f"/sequences/{own}/", "/experiments/", "/bin/", "/api/v1/sequences/"]

    def browse(chosen):
        with httpx.Client(
            base_url=server.url, cookies={"posefold_session": session}, trust_env=False, timeout=60
        ) as web:
            return [web.get(path) for path in chosen]

    for path in paths:
        answers = browse([path] * 21)[1:]
        slow_ms = 1000 * np.percentile([answer.raise_for_status().elapsed.total_seconds() for answer in answers], 95)
        print(f"{path[:50]:52}{slow_ms:4.0f} ms at the 95th percentile")
    run = start_run(server, sequence)
    with ThreadPoolExecutor(20) as pool:
        answers = [answer for each in pool.map(browse, [paths] * 20) for answer in each]
    print(f"20 users during a run: {sum(not answer.is_success for answer in answers)} errors in {len(answers)}")
    wait_until(lambda: job_of(server, run)["status"] == "done")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Path(scratch, "data"), {k: v for k, v in os.environ.items() if re.match("POSEFOLD_.*_URL", k)})
        server.log_in()
        server.start()
        try:
            cut_upload(server, Path(sys.argv[1]), Path(scratch))
            faults(server, Path(sys.argv[1]))
            lists(server, Path(sys.argv[1]))
        finally:
            server.kill()
