"""A hierarchy of effects: B descends from A when B has all of A's features."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
