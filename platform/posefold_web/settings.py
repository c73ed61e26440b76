from pathlib import Path

import environ

from posefold_web.data_folder import data_folder, secret_key

env = environ.Env()
PACKAGE_DIR = Path(__file__).parent
DATA_DIR = data_folder()

SECRET_KEY = secret_key()
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("POSEFOLD_ALLOWED_HOSTS", default=[])]
ROOT_URLCONF = "posefold_web.urls"
USE_I18N = False
TIME_ZONE = env.str("POSEFOLD_TIME_ZONE", default="UTC")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "posefold_web.teams",
    "posefold_web.jobs",
    "posefold_web.datasets",
    "posefold_web.actions",
    "posefold_web.runs",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "posefold_web.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE_DIR / "templates"],
        "OPTIONS": {"context_processors": ["django.contrib.auth.context_processors.auth"]},
    }
]
DATA_UPLOAD_MAX_NUMBER_FILES = 501  # motion files to train on, and their labels
STATIC_URL = "/static/"
STATIC_ROOT = PACKAGE_DIR / "static"

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "posefold.sqlite3",
        # The server and the worker both write: readers must not block, and writers must queue rather than fail.
        "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 30},
    }
}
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
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 50,
    "EXCEPTION_HANDLER": "posefold_web.errors.api_exception_handler",
}

BROKER_FILE = DATA_DIR / "broker.sqlite3"
CELERY_BROKER_URL = f"sqla+sqlite:///{BROKER_FILE}"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
JOB_HANDLERS = {
    "demo": "posefold_web.runs.demo.render_and_track",
    "proxies": "posefold_web.datasets.work.make_proxies",
    "train": "posefold_web.actions.work.train_action",
    "hull": "posefold_web.runs.work.build_hulls",
    "track": "posefold_web.runs.work.track_run",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
