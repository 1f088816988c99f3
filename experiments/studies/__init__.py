"""The published studies: their runs, stored scores and reports."""
