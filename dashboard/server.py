"""The server that `l1lens dashboard` starts: `app.py`, with a message for unknown host names.

Streamlit opens no session under a host name that is not allowed, but it still sends its empty
page, which then tries to connect for ever. Here that page is replaced by the reason and the remedy.
"""

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

_UNKNOWN_HOST = """L1 Lens does not answer to the host name in this address.

If this dashboard is yours, start it again with that name, without the port:

    l1lens dashboard --allow-host NAME

Otherwise, ask its owner for the right address.
"""


class ExplainUnknownHost:
    """Middleware that answers a browser's request under a host name that is not allowed."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Streamlit's own paths stay as they are: a proxy may check its health under any name.
        is_page = scope["type"] == "http" and "/_stcore/" not in scope["path"]
        if is_page and not is_host_allowed(Headers(scope=scope).get("host")):
            response = PlainTextResponse(_UNKNOWN_HOST, status_code=403)
            await response(scope, receive, send)
        else:
            await self.app(scope, receive, send)


app = st.App("app.py", middleware=[Middleware(ExplainUnknownHost)])
