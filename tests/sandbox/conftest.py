from support.browser import chromium, serve_site  # noqa: F401
