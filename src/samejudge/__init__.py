"""Run RAG evaluation tools under one pinned judge, and learn why their scores differ."""
