"""Naive definitions, which the fast code must equal."""
