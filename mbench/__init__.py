"""Compare classifiers on gene-expression data.

The names here are the whole public interface, for users and for plugins. Each is imported on
first use, which keeps the command's start-up light. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
