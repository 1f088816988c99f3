"""Writes and reads the run folder."""
