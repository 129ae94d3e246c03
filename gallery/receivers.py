from typing import Any

from django.apps import AppConfig
from django.contrib.auth.models import Group, User
from django.db import connections
from django.db.models.signals import post_migrate, pre_delete, pre_migrate, pre_save
from django.dispatch import receiver

from gallery.access import CURATORS
from gallery.migrating import refuse_newer
from gallery.organising import erasing


@receiver(pre_migrate)
def refuse_a_newer_library(app_config: AppConfig, using: str, **_: Any) -> None:
    if app_config.label == "gallery":  # It is sent once for each app.
        refuse_newer(connections[using])


@receiver(post_migrate)
def create_curators_group(using: str, **_: Any) -> None:
    Group.objects.using(using).get_or_create(name=CURATORS)


@receiver(pre_delete, sender=User)
def erase_files_with_their_owner(instance: User, **_: Any) -> None:
    erasing.erase_library(instance)


@receiver(pre_save, sender=User)
def end_tokens_with_the_password(instance: User, **_: Any) -> None:
    """Here, so that it holds for the API, a link, the admin and Django's own command alike."""
    # Signing in may store a stronger hash of the same password. Django then leaves this unset.
    chosen = instance._password is not None or not instance.has_usable_password()  # type: ignore[attr-defined]
    if chosen and User.objects.filter(pk=instance.pk).exclude(password=instance.password).exists():
        instance.tokens.all().delete()
