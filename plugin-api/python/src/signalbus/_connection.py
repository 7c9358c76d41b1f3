"""HTTP requests to the host."""

import http.client
import ipaddress
import json
import ssl
import urllib.error
import urllib.parse
import urllib.request
from typing import Any


class HostError(Exception):
    """The host could not be reached, or gave no usable answer."""


def _is_loopback(name: str) -> bool:
    try:
        address = ipaddress.ip_address(name.removeprefix("::ffff:"))
    except ValueError:
        return name.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


class Connection:
    """Holds no socket between requests, so threads and forked children can share it."""

    def __init__(self, url: str, token: str | None, ca_file: str | None) -> None:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("signalbus: expected a URL such as http://127.0.0.1:4318")
        if parts.username or parts.query:
            raise ValueError("signalbus: the URL cannot hold a user or a query; set a token")
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("signalbus: the token must be printable ASCII")
        self.url = url.rstrip("/").removesuffix("/v1/events")
        self._headers = {"Content-Type": "application/x-ndjson"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

        # There is no handler for redirects, which would take the token elsewhere.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        if parts.scheme == "https":
            context = ssl.create_default_context(cafile=ca_file)
            self._opener.add_handler(urllib.request.HTTPSHandler(context=context))
        if not _is_loopback(parts.hostname):
            self._opener.add_handler(urllib.request.ProxyHandler())

    def request(self, path: str, body: bytes | None, timeout: float) -> tuple[int, dict[str, Any]]:
        """The reply's status and its JSON object, which is empty if there is none."""
        request = urllib.request.Request(self.url + path, body, self._headers)
        try:
            with self._opener.open(request, timeout=timeout) as reply:
                status, text = reply.status, reply.read()
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise HostError(f"cannot reach {self.url}: {cause}") from error
        try:
            answer = json.loads(text)
        except ValueError:
            answer = None
        return status, answer if isinstance(answer, dict) else {}

    def unexpected(self, status: int) -> HostError:
        if status == 401:
            return HostError(f"{self.url} wants another token; set SIGNALBUS_TOKEN")
        doubt = "; is it a signalbus host?" if status < 500 and status != 429 else ""
        return HostError(f"{self.url} answered {status}{doubt}")
