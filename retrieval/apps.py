from django.apps import AppConfig


class RetrievalConfig(AppConfig):
    name = "retrieval"

    def ready(self) -> None:
        from retrieval import receivers  # noqa: F401, PLC0415 (they listen to the gallery)
