"""Schedules rows."""
