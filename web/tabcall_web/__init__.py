"""Builds and serves the page."""
