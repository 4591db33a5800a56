from support.browser import chromium  # noqa: F401
