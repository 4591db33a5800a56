"""`urllib.request.urlopen` in a tab, which has no sockets: the browser makes the request."""

import json
from email import message_from_string
from http.client import HTTPMessage
from io import BytesIO
from urllib.error import URLError
from urllib.request import BaseHandler, Request
from urllib.response import addinfourl

from .bridge import Page

_THE_BROWSERS_OWN = {"host", "user-agent", "content-length", "connection"}


class BrowserHandler(BaseHandler):
    handler_order = 100  # Ahead of the handlers that would open a socket.

    def __init__(self, page: Page) -> None:
        self._page = page

    def http_open(self, request: Request) -> addinfourl:
        if not isinstance(request.data, bytes | None):
            raise URLError("In a page, a request's data must be bytes. Read or encode it first.")
        head = {
            "method": request.get_method(),
            "url": request.full_url,
            "headers": [pair for pair in request.header_items() if pair[0].lower() not in _THE_BROWSERS_OWN],
            "seconds": request.timeout if isinstance(request.timeout, int | float) else 0,
        }
        sent = self._page.send(json.dumps(head), request.data)
        if not sent.status:
            raise URLError(sent.reason)
        headers = message_from_string(sent.headers, HTTPMessage)
        del headers["Content-Encoding"]  # The browser has decoded the body.
        response = addinfourl(BytesIO(sent.body.to_py()), headers, sent.url, sent.status)
        vars(response).update(msg=sent.reason, reason=sent.reason)
        return response

    https_open = http_open
