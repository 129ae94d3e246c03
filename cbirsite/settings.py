"""Settings come from the environment; docs/settings.md lists them."""

import os
import ssl
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import joblib
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from cbirsite.secret import stored_secret
from gallery import limits

env = os.environ.get

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the templates and static files inside the package.
BASE_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").exists() else PACKAGE_DIR.parent
DATA_DIR = (
    Path(env("CBIR_DATA_DIR") or platformdirs.user_data_dir("cbirsite")).expanduser().resolve()
)
CACHE_DIR = (
    Path(env("CBIR_CACHE_DIR") or platformdirs.user_cache_dir("cbirsite")).expanduser().resolve()
)
MODEL = env("CBIR_MODEL") or "base"  # the name of an encoder profile
MODEL_DIR = Path(os.environ["CBIR_MODEL_DIR"]).expanduser() if env("CBIR_MODEL_DIR") else None

DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
# Uploads wait here, since the system's temporary folder is often small, or in memory.
SCRATCH_DIR = DATA_DIR / "tmp"
SCRATCH_DIR.mkdir(exist_ok=True)

HOST = env("CBIR_HOST") or "127.0.0.1"
PORT = int(env("PORT") or 8000)
PUBLIC_URL = (env("CBIR_PUBLIC_URL") or f"http://127.0.0.1:{PORT}").rstrip("/")
# joblib also knows a container's share of the processor.
CORES = int(env("CBIR_CORES") or joblib.cpu_count())
WEB_PROCESSES = int(env("WEB_CONCURRENCY") or 1)
# Each thread keeps a database connection, and more would only queue for the interpreter.
WEB_THREADS = max(4, 16 // WEB_PROCESSES)
# For all the photos that are being decoded on this machine at once.
DECODING_BYTES = int(env("CBIR_DECODING_MB") or 1400) * 10**6
READ_TEXT, STACKS = (
    env(name, "").lower() not in {"0", "false", "no", "off"}
    for name in ("CBIR_READ_TEXT", "CBIR_STACKS")
)
# How long the work of a worker that died waits before another takes it.
LEASE_SECONDS = float(env("CBIR_LEASE_SECONDS") or 20)
# The server's folders within which an admin may have the site follow one.
FOLDER_ROOTS = [
    Path(root).expanduser().absolute()
    for root in env("CBIR_FOLDER_ROOTS", "").split(os.pathsep)
    if root
]
# Between scans of a followed folder in which the system reports no change, as on a network share.
FOLDER_SCAN_SECONDS = float(env("CBIR_FOLDER_SCAN_SECONDS") or 300)

# Security

DEBUG = env("CBIR_DEBUG") == "1"
SECRET_KEY = env("SECRET_KEY") or stored_secret(DATA_DIR / "secret_key")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", urlsplit(PUBLIC_URL).hostname or ""]
ALLOWED_HOSTS += env("CBIR_ALLOWED_HOSTS", "").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# Cookies ignore ports, so other sites on this host would overwrite Django's usual names.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "cbirsite_session", "cbirsite_csrf"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "cbirsite.views.stale_form"
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc  # The site's own port speaks no TLS.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
PROXIES = int(env("CBIR_PROXIES") or PUBLIC_URL.startswith("https:"))
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "cbirsite.clients.address"
AXES_LOCKOUT_CALLABLE = "cbirsite.views.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.FORM_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.PHOTOS_PER_REQUEST + 1000

# Data

SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "db.sqlite3",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        # A transaction that reads and then writes would otherwise fail without waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        # Without secure_delete, what was erased would stay readable in the file's free pages.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=67108864; PRAGMA secure_delete=ON"
        ),
    },
}
DATABASES = {"default": SQLITE}
if database_url := env("DATABASE_URL"):
    DATABASES["default"] = dict(
        dj_database_url.parse(database_url, conn_max_age=600, conn_health_checks=True)
    )
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_DIR / "media"
LOCAL_STORAGE = {
    "BACKEND": "gallery.storage.local.AtomicStorage",
    "OPTIONS": {"allow_overwrite": True},
}
STORAGES: dict[str, dict[str, Any]] = {
    "default": LOCAL_STORAGE,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := env("CBIR_S3_BUCKET"):
    if not env("SECRET_KEY"):
        raise ImproperlyConfigured(
            "With CBIR_S3_BUCKET, set SECRET_KEY: all machines need the same one."
        )
    # The endpoint and credentials come from the usual AWS_* variables.
    STORAGES["default"] = {
        "BACKEND": "gallery.storage.bucket.BucketStorage",
        "OPTIONS": {"bucket_name": bucket},
    }

# Background work

if redis_url := env("REDIS_URL"):
    CELERY_BROKER_URL = redis_url
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 2,
        "socket_timeout": 10,
        "max_retries": 0,
    }
    # Kombu would otherwise accept any certificate. Options in the URL replace these.
    if redis_url.startswith("rediss:"):
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    CELERY_BROKER_URL = "sqlite://localhost"
    CELERY_BROKER_TRANSPORT = "cbirsite.broker:Transport"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False

# The site

INSTALLED_APPS = [
    "cbirsite",
    "gallery",
    "retrieval",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "csp",
    "django_htmx",  # for its copy of htmx
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "cbirsite.health.answer_health_checks",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "cbirsite.metrics.time_requests",
    "csp.middleware.CSPMiddleware",
    "cbirsite.middleware.never_store_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # These two come before the CSRF check, which reads the body.
    "cbirsite.middleware.Refusals",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "cbirsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "cbirsite.views.page_frame",
            ],
            "builtins": [
                "gallery.templatetags.ui",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
            ],
        },
    }
]
STATIC_URL = "static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # So there is nothing to collect.
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "gallery.api.authentication.HashedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "rest_framework.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "gallery.api.parsers.MultipartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "gallery.api.parsers.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": env("CBIR_API_RATE") or "2000/second"},
    "DEFAULT_SCHEMA_CLASS": "gallery.api.schema.Schema",
    "EXCEPTION_HANDLER": "gallery.api.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "cbirsite API",
    "VERSION": "1",
    "DESCRIPTION": "Make a token on your account page, and send `Authorization: Token …`.",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/icon.svg",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "format": "%(levelname)s %(name)s %(process)s %(message)s",
            "timestamp": True,
        },
    },
    "filters": {"repeats": {"()": "cbirsite.logs.WithoutRepeats"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": env("CBIR_LOG_FORMAT") or "text",
            "filters": ["repeats"],
        }
    },
    "root": {"handlers": ["stderr"], "level": (env("CBIR_LOG_LEVEL") or "warning").upper()},
    "loggers": {
        "django": {"handlers": []},
        "django.request": {"level": "ERROR"},
        "axes": {"level": "WARNING"},
        "botocore": {"level": "WARNING"},
        "kombu": {"level": "WARNING"},
        "celery": {"level": "WARNING"},
        "uvicorn": {"level": "WARNING"},
    },
}
