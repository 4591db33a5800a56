"""Builds tabcall's static sites, and serves them on this machine."""

from tabcall_web.server import SiteServer
from tabcall_web.site import build_site

__all__ = ["SiteServer", "build_site"]
