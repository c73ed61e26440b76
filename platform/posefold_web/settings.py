import sqlite3
from functools import partial
from pathlib import Path

import environ
from django.http.request import split_domain_port

from posefold import __version__
from posefold_web.data_folder import data_folder, secret_key

env = environ.Env()
PACKAGE_DIR = Path(__file__).parent
DATA_DIR = data_folder()

SECRET_KEY = secret_key()
DEBUG = False
LOCAL_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
# Each may have a port, which only the link for the first account needs.
PUBLIC_HOSTS = env.list("POSEFOLD_ALLOWED_HOSTS", default=[])
ALLOWED_HOSTS = [*LOCAL_HOSTS, *(split_domain_port(host)[0] or host for host in PUBLIC_HOSTS)]
ROOT_URLCONF = "posefold_web.urls"
USE_I18N = False
TIME_ZONE = env.str("POSEFOLD_TIME_ZONE", default="UTC")

# The address of a proxy that ends HTTPS in front of the server, and says who its clients are.
HTTPS_PROXY = env.str("POSEFOLD_HTTPS_PROXY", default="")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "posefold_web.teams",
    "posefold_web.jobs",
    "posefold_web.datasets",
    "posefold_web.actions",
    "posefold_web.runs",
    "posefold_web.annotations",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "posefold_web.middleware.content_security_policy",
    "posefold_web.errors.JsonRefusalsMiddleware",
    "posefold_web.datasets.tus.TusMiddleware",
    "posefold_web.bin.middleware.room_to_delete",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "posefold_web.teams.access.AccessMiddleware",
    "posefold_web.bodies.BodyMiddleware",  # those above must not read a body; those below see each request once
    "django.middleware.csrf.CsrfViewMiddleware",
    "posefold_web.teams.repeats.RepeatMiddleware",
    "posefold_web.errors.ExplainMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE_DIR / "templates"],
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
DATA_UPLOAD_MAX_NUMBER_FILES = 501  # motion files to train on, and their labels
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "posefold_web.bodies.SpaceCheckingUploadHandler",
]
STATIC_URL = "/static/"
STATIC_ROOT = PACKAGE_DIR / "static"
WHITENOISE_USE_FINDERS = True  # for the API's documentation viewer
SCRATCH_DIR = DATA_DIR / "scratch"
HULL_CACHE_BYTES = env.float("POSEFOLD_HULL_CACHE_GB", default=20) * 2**30

DATABASE_FILE = DATA_DIR / "posefold.sqlite3"
if env.str("POSEFOLD_DATABASE_URL", default=""):
    DATABASES = {"default": env.db("POSEFOLD_DATABASE_URL") | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
else:
    # The server and the worker both write: readers must not block, and writers must queue rather than fail.
    _SHARING = {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 30}
    _SQLITE = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATABASE_FILE, "OPTIONS": _SHARING, "CONN_MAX_AGE": 60}
    DATABASES = {"default": _SQLITE}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
# Cookies ignore the port, so Django's usual names would clash with other projects on localhost.
SESSION_COOKIE_NAME = "posefold_session"
CSRF_COOKIE_NAME = "posefold_csrf"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]

REST_FRAMEWORK = {
    # Permissions are posefold_web.teams.access's alone.
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "posefold_web.teams.authentication.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "posefold_web.parsers.JsonParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "NON_FIELD_ERRORS_KEY": "problems",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Posefold",
    "VERSION": __version__,
    "DESCRIPTION": "Send a token from your account's page as `Authorization: Bearer TOKEN`.",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["posefold_web.schema.add_errors"],
    "SCHEMA_PATH_PREFIX": "/api/v1",
}

_OWN_BROKER = env.str("POSEFOLD_BROKER_URL", default="")
BROKER_FILE = None if _OWN_BROKER else DATA_DIR / "broker.sqlite3"
if BROKER_FILE:
    # The file is not named in the address, where a ? or a % in its path would be misread.
    CELERY_BROKER_URL = "sqla+sqlite:///broker"
    _BROKER_OPTIONS: dict[str, object] = {"creator": partial(sqlite3.connect, BROKER_FILE, check_same_thread=False)}
else:
    # A message is soon given up on a broker that is down; the job is in the database all the same.
    CELERY_BROKER_URL = _OWN_BROKER
    _BROKER_OPTIONS = {"max_retries": 1, "socket_connect_timeout": 2, "socket_timeout": 5}
CELERY_BROKER_TRANSPORT_OPTIONS = _BROKER_OPTIONS
# On Celery's usual queue, a worker would take and discard the tasks of any other program that shares the broker.
CELERY_TASK_DEFAULT_QUEUE = "posefold"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
JOBS_AT_ONCE = env.int("POSEFOLD_JOBS_AT_ONCE", default=2)
# Each kind of job's function, and what users are told while it runs.
JOB_HANDLERS = {
    "demo": ("posefold_web.runs.demo.make_and_track", "Making the footage"),
    "unpack": ("posefold_web.datasets.archives.unpack", "Unpacking"),
    "proxies": ("posefold_web.datasets.work.make_proxies", "Preparing the videos"),
    "train": ("posefold_web.actions.work.train_action", "Training"),
    "hull": ("posefold_web.runs.work.build_hulls", "Building the hull"),
    "track": ("posefold_web.runs.work.track_run", "Tracking"),
    "retrack": ("posefold_web.runs.retracking.retrack_run", "Re-tracking"),
    "score": ("posefold_web.runs.publishing.score_again", "Scoring"),
    "layers": ("posefold_web.datasets.layers.make_layers", "Building the hull"),
    "rig": ("posefold_web.runs.rig.examine_rig", "Finding the person in each camera"),
    "overlay": ("posefold_web.runs.exporting.make_overlay", "Drawing the video"),
    "import": ("posefold_web.runs.work.import_run", "Importing"),
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "uvicorn": {"level": "ERROR"}},
}
