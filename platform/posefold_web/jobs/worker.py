"""The Celery worker, with a thread that keeps its leases and recovers other workers' jobs."""

import logging
import sqlite3
import threading
import warnings
from contextlib import closing

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import close_old_connections

from posefold_web.jobs import claim, queue
from posefold_web.jobs.celery import RUN_JOB, app

_UPKEEP_EVERY_S = 5
# Two at a time, so that a run does not wait for its sequence's videos to be prepared.
_CONCURRENCY = 2
log = logging.getLogger(__name__)


def run_worker() -> None:
    """Until SIGTERM or SIGINT. Jobs in hand go back to the queue."""
    # It warns root of pickled messages and offers an option that we lack; ours are JSON, and hold one number.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.task(name=RUN_JOB)(_run_job)
    signals.worker_shutting_down.connect(lambda **_: claim.stopping.set(), weak=False)
    threading.Thread(target=_keep_up, daemon=True).start()
    options = ["--pool=threads", f"--concurrency={_CONCURRENCY}", "--without-gossip", "--without-mingle"]
    app.worker_main(["--quiet", "worker", *options, "--without-heartbeat"])


def prepare_broker() -> None:
    """Create its tables before two processes race to."""
    with app.connection_for_write() as connection:
        app.amqp.queues[app.conf.task_default_queue](connection).declare()


def _run_job(pk: int) -> None:
    try:
        claim.run_job(pk)
    finally:
        close_old_connections()


def _keep_up() -> None:
    while True:
        try:
            claim.renew_leases()
            queue.recover()
            _prune_broker()
        except Exception:
            log.exception("Upkeep failed, and will be tried again")
        close_old_connections()
        if claim.stopping.wait(_UPKEEP_EVERY_S):
            return


def _prune_broker() -> None:
    """The embedded broker keeps every message that it has delivered."""
    with closing(sqlite3.connect(settings.BROKER_FILE)) as broker, broker:
        broker.execute("DELETE FROM kombu_message WHERE NOT visible")
