from typing import Any

from django.contrib.auth.models import Group, User
from django.db.models.signals import post_migrate, pre_delete
from django.dispatch import receiver

from gallery.access import CURATORS
from gallery.services import trash


@receiver(post_migrate)
def create_curators_group(using: str, **_: Any) -> None:
    Group.objects.using(using).get_or_create(name=CURATORS)


@receiver(pre_delete, sender=User)
def erase_files_with_their_owner(instance: User, **_: Any) -> None:
    trash.erase_library(instance)
