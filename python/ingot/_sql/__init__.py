"""Translation between dialects. Only what is on a list here is translated; the rest is refused."""
