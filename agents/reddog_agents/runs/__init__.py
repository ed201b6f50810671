"""A finished run: its record, its folder and its picture."""
