import atexit
import os
import shutil
import tempfile

os.environ["POSEFOLD_DATA"] = tempfile.mkdtemp(prefix="posefold-tests-")
os.environ.pop("POSEFOLD_BROKER_URL", None)
atexit.register(shutil.rmtree, os.environ["POSEFOLD_DATA"], ignore_errors=True)

from posefold_web.settings import *  # noqa: E402, F403

CELERY_BROKER_URL = "memory://"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
