"""Makes the tools answer the same question."""
