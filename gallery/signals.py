"""How the gallery tells other apps that there is work, without importing them."""

from django.dispatch import Signal

# Sent after the commit.
photos_pending = Signal()
