"""Results for people who do not use a terminal: a page for each, and one table for a cohort."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
