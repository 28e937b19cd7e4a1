"""The server's addresses, one module for each part of the app.

Each module's `router` is served without being named anywhere else. Every address needs a signed-in
account. To keep one route, or a whole router, for supervisors, give it
`dependencies=[Depends(require_supervisor)]`.
"""

import importlib
import pkgutil

from fastapi import APIRouter


def routers() -> list[APIRouter]:
    """The router of each module here that has one, in the order of the modules' names."""
    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return [module.router for module in modules if hasattr(module, "router")]
