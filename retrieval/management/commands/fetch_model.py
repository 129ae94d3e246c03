from typing import Any

from django.core.management import BaseCommand, CommandError

from retrieval.store import encoders


class Command(BaseCommand):
    help = "Downloads and converts the model, unless that is done and the result is sound."
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        try:
            encoders.fetch()
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise CommandError(
                f"The model could not be fetched, so only classical search works for now. {cause}"
            ) from error
