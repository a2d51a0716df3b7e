"""All the parts of some DNA in one table, which is stored and queried."""
