from django.apps import AppConfig


class RetrievalConfig(AppConfig):
    name = "retrieval"

    def ready(self) -> None:
        from retrieval import waking  # noqa: F401, PLC0415 (it listens for new photos)
