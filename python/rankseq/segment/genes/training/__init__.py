"""Makes a gene model from a genome and its annotation."""
