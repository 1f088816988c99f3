"""Pass or fail a run against thresholds or an Openlayer tests.json."""
