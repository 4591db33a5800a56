"""Builds tabcall's static sites, and serves them on this machine."""

from tabcall_web.apps import gather_apps
from tabcall_web.server import SiteServer
from tabcall_web.site import Site, build_site

__all__ = ["Site", "SiteServer", "build_site", "gather_apps"]
