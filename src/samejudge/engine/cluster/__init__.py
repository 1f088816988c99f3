"""--ray: tools and embedded judges run on a cluster. The client and the ledger stay here."""
