from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "cbirsite"

    def ready(self) -> None:
        from cbirsite import celery  # noqa: F401, PLC0415 (tasks are sent through this app)
