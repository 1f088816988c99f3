"""Files and frames in, rows out."""
