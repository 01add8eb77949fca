"""The real names of methods and data sets."""

from __future__ import annotations

from functools import cache

from cellarena.data.catalog import CatalogEntry
from cellarena.locations import CONTAINERS
from cellarena.manifest import builtin_manifests
from cellarena.tools.methods import known_methods


@cache
def tool_title(tool: str, method: str) -> str | None:
    """Only of a built-in tool: anyone's folder may claim a method."""
    known = known_methods()
    if method not in known.methods or tool not in (folder.name for folder in CONTAINERS.iterdir()):
        return None
    return known.tools.get(tool, known.methods[method].title)


@cache
def dataset_title(name: str) -> str:
    if name not in builtin_manifests("datasets"):
        return name
    return CatalogEntry.named(name).manifest.short_title or name
