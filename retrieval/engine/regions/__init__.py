"""Region-based querying (Sadek, Al-Hamadi, Michaelis and Sayed)."""
