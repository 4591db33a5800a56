"""Turns a checkpoint into a bundle: a folder that onnxruntime runs, natively or in a page."""

from tabcall_export.bundle import cached_bundle, export
from tabcall_export.hub import DEFAULT_MODEL, STAND_IN_MODEL, with_default_model
from tabcall_export.manifest import Manifest

__all__ = ["DEFAULT_MODEL", "STAND_IN_MODEL", "Manifest", "cached_bundle", "export", "with_default_model"]
