from django.contrib.auth.models import User
from django.db import models

from gallery import limits


class ApiToken(models.Model):
    """Only a digest is kept, so a copy of the database lets nobody in."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=limits.NAME_LENGTH)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class PasswordLink(models.Model):
    """Part of what a user's latest link is signed with, so that a newer link ends the older."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True)
    nonce = models.CharField(max_length=32)
