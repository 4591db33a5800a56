"""Telling this machine from the others."""

from ipaddress import ip_address


def is_loopback(host: str | None) -> bool:
    """Whether `host` can only mean this machine. Names are not looked up: their owners can move them."""
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return (host or "").lower() == "localhost"
