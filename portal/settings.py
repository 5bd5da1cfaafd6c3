"""Every setting comes from a GPU_PORTAL_* environment variable; docs/running/configure.md lists them."""

import os
import socket
import zoneinfo
from datetime import timedelta
from typing import Any

import django_stubs_ext
import environ
import tzlocal
from django.core.exceptions import ImproperlyConfigured

from inventory.state.curated import MAY_BE_PRIVATE
from portal.config.address import public_address, trusted_proxies
from portal.config.alerts import chat_urls, mail_server
from portal.config.directory import ldap_directory
from portal.config.environment import bad_value, number, text, words
from portal.config.logo import site_logo
from portal.config.sign_in import group_names, munge_socket, oidc_client, proxy_headers
from portal.storage.home import home_folder, stored_secret
from portal.storage.privacy import make_existing_files_private

django_stubs_ext.monkeypatch()


def database() -> dict[str, Any]:
    url = text("DATABASE_URL")
    if not url:
        config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "portal.sqlite3"}
    elif url.startswith(("postgres://", "postgresql://", "sqlite://")):
        config = environ.Env.db_url_config(url)
    else:
        raise ImproperlyConfigured("GPU_PORTAL_DATABASE_URL must start with postgres:// or sqlite://.")
    if config["ENGINE"] == "django.db.backends.sqlite3":
        # Taking the write lock up front makes writers queue instead of failing.
        return {**config, "CONN_MAX_AGE": None, "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20}}
    options = {"connect_timeout": 5} | dict(config.get("OPTIONS", {}))
    return {**config, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, "OPTIONS": options}


def time_zone() -> str:
    chosen = text("TIME_ZONE")
    try:
        return zoneinfo.ZoneInfo(chosen or tzlocal.get_localzone_name() or "UTC").key
    except (LookupError, ValueError, OSError) as error:
        if chosen:
            raise bad_value("TIME_ZONE", "use one such as Europe/Oslo") from error
        return "UTC"


def model_hub() -> str:
    address = text("HUB_URL", "https://huggingface.co").rstrip("/")
    if address.lower() == "off":
        return ""
    if not address.startswith(("https://", "http://")):
        raise bad_value("HUB_URL", "give an address such as https://huggingface.co, or off")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    return address


HOME = home_folder()
SECRET_KEY = text("SECRET_KEY") or stored_secret(HOME)
DEBUG = bool(number("DEBUG", 0, 0, 1))
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *(words("ALLOWED_HOSTS") or [socket.gethostname()])]
DATABASES = {"default": database()}
make_existing_files_private(HOME, DATABASES["default"])
TIME_ZONE = time_zone()
WORKERS = number("WORKERS", 2, most=64)

SITE_NAME = text("SITE_NAME")
SITE_LOGO = site_logo()
HELP_CONTACT = text("HELP_CONTACT")

PUBLIC_ADDRESS = public_address()
TRUSTED_PROXIES = trusted_proxies()
SUB_PATH = PUBLIC_ADDRESS.sub_path if PUBLIC_ADDRESS else ""
FORCE_SCRIPT_NAME = SUB_PATH  # even if empty: pages keep their links, so no request may choose the prefix
# Another application on the same host may use Django's usual names.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "gpu_portal_session", "gpu_portal_csrf"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = SUB_PATH or "/"
if PUBLIC_ADDRESS:
    ALLOWED_HOSTS.append(PUBLIC_ADDRESS.host)
    CSRF_TRUSTED_ORIGINS = [f"{PUBLIC_ADDRESS.scheme}://{PUBLIC_ADDRESS.authority}"]
if PUBLIC_ADDRESS and PUBLIC_ADDRESS.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["(^|/)healthz$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
# HSTS for sub-domains, and its preloading, would bind hosts that are not the portal's to decide for.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

REQUIRE_SIGN_IN = bool(number("REQUIRE_SIGN_IN", 0, 0, 1))
OIDC = oidc_client()
LDAP = ldap_directory()
PROXY_HEADERS = proxy_headers()
MUNGE_SOCKET = munge_socket(PUBLIC_ADDRESS)
ADMIN_GROUPS = group_names(text("ADMIN_GROUPS"))
USER_DOMAIN = text("USER_DOMAIN").lower().removeprefix("@")
SESSION_COOKIE_AGE = number("SESSION_HOURS", 12, most=8760) * 3600
RATE_LIMIT = number("RATE_LIMIT", 6000, 0, 10**9)
if ADMIN_GROUPS and not (OIDC or LDAP or PROXY_HEADERS):
    raise ImproperlyConfigured(
        "GPU_PORTAL_ADMIN_GROUPS needs GPU_PORTAL_OIDC_ISSUER or GPU_PORTAL_LDAP_URL "
        "or GPU_PORTAL_USER_HEADER."
    )

HUB_URL = model_hub()

MAIL_SERVER = mail_server(PUBLIC_ADDRESS)
CHAT_URLS = chat_urls(PUBLIC_ADDRESS)
ALERTS_PER_DAY = number("ALERTS_PER_DAY", 20, most=1000)

CLUSTERS = words("CLUSTERS")
COLLECT_SECONDS = number("COLLECT_SECONDS", 30)
STALE_SECONDS = number("STALE_SECONDS", max(120, 4 * COLLECT_SECONDS), most=10**9)
SLURM_TIMEOUT = number("SLURM_TIMEOUT", 30, most=3600)
JOB_DAYS = number("JOB_DAYS", 400, 0, 36_500)
SHOW_TO_ALL = [word.lower() for word in words("SHOW_TO_ALL")]
if not set(SHOW_TO_ALL) <= set(MAY_BE_PRIVATE):
    raise bad_value("SHOW_TO_ALL", f"choose among {', '.join(MAY_BE_PRIVATE)}")
BILLING_UNIT = text("BILLING_UNIT") or "billing-hours"
BILLING_MINUTES = number("BILLING_MINUTES", 60, most=10**9)

CELERY_BROKER_URL = text("BROKER_URL")
CELERY_BEAT_SCHEDULE = {
    name: {
        "task": task,
        "schedule": COLLECT_SECONDS,
        "options": {"expires": COLLECT_SECONDS},
    }
    for name, task in (
        ("collect", "advisor.tasks.collect_all"),
        ("ended jobs", "advisor.tasks.collect_ended_jobs"),
        ("alerts", "alerts.tasks.send_alerts"),
    )
}
CELERY_BEAT_SCHEDULE_FILENAME = str(HOME / "celerybeat-schedule")
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True

INSTALLED_APPS = [
    "portal",
    "alerts",
    "docs_app",
    "advisor",
    "inventory",
    "inventory.history",
    "inventory.jobs",
    "inventory.measurements",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "csp",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "simple_history",
]
MIDDLEWARE = [
    *(["portal.middleware.proxy.believe_trusted_proxies"] if TRUSTED_PROXIES else []),
    *(["portal.middleware.proxy.use_public_address"] if PUBLIC_ADDRESS else []),
    "django.middleware.security.SecurityMiddleware",
    "portal.middleware.content_policy.add_content_policy",
    "portal.middleware.body_limit.refuse_large_bodies",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "portal.middleware.tokens.accept_tokens",
    *(["portal.middleware.rate_limit.limit_rate"] if RATE_LIMIT else []),
    *(["portal.middleware.user_header.believe_user_header"] if PROXY_HEADERS else []),
    *(["portal.middleware.munge.accept_munge"] if MUNGE_SOCKET else []),
    *(["portal.middleware.gate.require_sign_in"] if REQUIRE_SIGN_IN else []),
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "simple_history.middleware.HistoryRequestMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "portal.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["inventory.templatetags.inventory_tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "inventory.web.cluster_choice.template_context",
                "portal.web.branding.template_context",
            ],
        },
    }
]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_I18N = False
DATA_UPLOAD_MAX_MEMORY_SIZE = FILE_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024
# A log never touches the disk.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "availability"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    *(["portal.access.oidc.Backend"] if OIDC else []),
    *(["portal.access.directory.Backend"] if LDAP else []),
]
# By name and address together: a login node is one address for all, and anyone can type a name.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "portal.access.sign_in.name_to_lock" if LDAP else None
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_CALLABLE = "portal.access.sign_in.locked_out"
AXES_SENSITIVE_PARAMETERS = ["username"]  # people type their password there by mistake
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

CSRF_FAILURE_VIEW = "portal.access.refusals.csrf_failure"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "style-src-attr": ["'unsafe-inline'"],  # the widths of bars
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

# Static files are served from the packages, so an install needs no collectstatic step.
STATIC_URL = f"{SUB_PATH}/static/"
WHITENOISE_USE_FINDERS = True

SIMPLE_HISTORY_REVERT_DISABLED = True
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "portal.api.authentication.TokenAuthentication",
        "portal.api.authentication.SessionAuthentication",
    ],
    "DEFAULT_PARSER_CLASSES": ["portal.api.json.JSONParser", "rest_framework.parsers.FormParser"],
    "DEFAULT_RENDERER_CLASSES": ["portal.api.json.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "portal.api.json.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "portal.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "portal.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "gpu-portal",
    "DESCRIPTION": "Which GPUs are free, and the smallest one that fits. "
    "Reading and asking need no token, unless the site requires signing in.\n\n## Routes",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],  # the one that names enums fails on those of msgspec
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVERS": [{"url": SUB_PATH}] if SUB_PATH else [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
