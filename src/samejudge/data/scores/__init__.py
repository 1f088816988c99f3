"""Scores that other tools saved, read and joined without a judge."""
