"""Codons, and genes from three sources: open reading frames, a model and an annotation."""
