"""The published name of each built-in method, and the mark that it has in every report."""

from __future__ import annotations

from functools import cache

from cellarena.locations import MANIFESTS
from cellarena.manifest import Manifest, read_manifest


class Look(Manifest):
    title: str
    colour: str
    shape: str


class Methods(Manifest):
    methods: dict[str, Look]
    tools: dict[str, str]
    map: str


@cache
def known_methods() -> Methods:
    return read_manifest(Methods, MANIFESTS / "methods.yaml")
