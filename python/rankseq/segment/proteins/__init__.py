"""The classes of proteins: by patterns, by profile HMMs, and learned from families."""
