"""The Celery worker, with a thread that keeps its leases and recovers other workers' jobs."""

import ctypes
import logging
import os
import signal
import sqlite3
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from contextlib import closing

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import close_old_connections, connection
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from posefold.arrays import start_numba
from posefold_web.database import is_migrated
from posefold_web.errors import explain
from posefold_web.jobs import claim, queue
from posefold_web.jobs.celery import RUN_NEXT_JOB, app
from posefold_web.jobs.models import Leftover, Priority, Worker

GRACE_S = 10  # to hand its jobs back, once it is told to stop
_UPKEEP_EVERY_S = 2
_threads = threading.BoundedSemaphore(settings.JOBS_AT_ONCE + 1)
_long_jobs = threading.BoundedSemaphore(settings.JOBS_AT_ONCE)
_worker_id = uuid.uuid4()
log = logging.getLogger(__name__)


def run_worker() -> None:
    """Until SIGTERM or SIGINT. Jobs in hand go back to the queue."""
    if not is_migrated():
        log.warning("Waiting for `posefold serve` to prepare the database")
        while not is_migrated():
            time.sleep(1)
    # It warns root of pickled messages and offers an option that we lack; ours are JSON, and empty.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # Here, because two jobs that import one library at once can fail or hang.
    for handler, _ in settings.JOB_HANDLERS.values():
        import_string(handler)
    start_numba()
    app.task(name=RUN_NEXT_JOB)(_run_jobs)
    signals.worker_shutting_down.connect(lambda **_: claim.stopping.set(), weak=False)
    for chore in (_stay_alive, _tidy):  # apart, so that removing a large folder cannot cost a lease
        threading.Thread(target=_keep_doing, args=[chore], daemon=True).start()
    options = ["--pool=threads", f"--concurrency={settings.JOBS_AT_ONCE + 1}", "--without-gossip", "--without-mingle"]
    try:
        app.worker_main(["--quiet", "worker", *options, "--without-heartbeat"])
    finally:
        claim.stopping.set()
        Worker.objects.filter(pk=_worker_id).delete()


def stop_when_input_ends() -> None:
    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def prepare_broker() -> None:
    """Create the embedded one's tables before two processes race to."""
    if settings.BROKER_FILE:
        with app.connection_for_write() as broker:
            app.amqp.queues[app.conf.task_default_queue](broker).declare()


def _run_jobs() -> None:
    """Until the queue has nothing that this thread may take."""
    if not _threads.acquire(blocking=False):
        return
    try:
        while claim.run_next_job(Priority.QUICK) or _run_a_long_job():
            _give_memory_back()
    finally:
        _threads.release()
        close_old_connections()


def _run_jobs_unasked() -> None:
    """In a thread of its own, which ends here."""
    try:
        _run_jobs()
    finally:
        connection.close()


def _give_memory_back() -> None:
    """glibc keeps what each thread has freed, and the next job's threads are new ones."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _run_a_long_job() -> bool:
    if not _long_jobs.acquire(blocking=False):
        return False
    try:
        return claim.run_next_job()
    finally:
        _long_jobs.release()


def _keep_doing(chore: Callable[[], None]) -> None:
    while True:
        try:
            chore()
        except Exception as error:
            log.error("Upkeep failed, and will be tried again. %s", explain(error) or "", exc_info=not explain(error))
        close_old_connections()
        if claim.stopping.wait(_UPKEEP_EVERY_S):
            return


def _stay_alive() -> None:
    claim.renew_leases()
    if not Worker.objects.filter(pk=_worker_id).update(seen=Now()):
        Worker.objects.exclude(pk__in=Worker.alive()).delete()
        Worker.objects.create(pk=_worker_id, seen=Now())


def _tidy() -> None:
    queue.recover()
    if queue.startable().exists():  # the broker is down, or the job's message went to a worker that was busy
        threading.Thread(target=_run_jobs_unasked, daemon=False).start()
    claim.clear_scratch()
    Leftover.remove_all()
    if settings.BROKER_FILE:  # it keeps every message that it has delivered
        with closing(sqlite3.connect(settings.BROKER_FILE)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
