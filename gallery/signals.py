"""How the gallery tells other apps that there is work, without importing them."""

from django.dispatch import Signal

# Sent after the commit.
photos_pending = Signal()
# Sent inside the transaction, with `photos`: a query for those whose every trace must go.
photos_erasing = Signal()
# Sent inside the transaction, with the `photo` whose file now holds other bytes.
photo_edited = Signal()
# Sent inside the transaction, before the `source` category gives way to the `target`.
category_merged = Signal()
