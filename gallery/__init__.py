"""What people own: albums, photos, who may see them, and what they say of them."""
