"""What people do with photos that they have: albums, the trash, erasing and downloads."""
