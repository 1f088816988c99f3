"""Figures, pages and terminal output. Formats results and computes none."""
