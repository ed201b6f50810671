"""Scenes as text and as pictures. `text`, `words` and `suits` need no Pillow."""
