"""Frames in, results out. Nothing here calls a judge."""
