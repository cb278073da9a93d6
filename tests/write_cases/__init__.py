"""One ordinary call for each write tool: a function, named as the tool, that sets up books and returns arguments."""

import importlib
import pkgutil


def all_cases():
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {name: case for module in modules for name, case in vars(module).items() if name.startswith("wave_")}
