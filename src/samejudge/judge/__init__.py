"""The one client that every tool's requests pass through."""
