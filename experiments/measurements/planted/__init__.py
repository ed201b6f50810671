"""Learners with faults planted in them, to measure `diagnose` on."""
