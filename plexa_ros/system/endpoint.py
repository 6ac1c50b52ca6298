"""One HTTP server, for brains and HTTP bodies. Replies are bounded, and secrets are hidden."""

import asyncio
import ipaddress
import warnings
from base64 import b64encode
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.request import getproxies, proxy_bypass

import httpx

from plexa_ros.core import jsontext
from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.text import printable

_HEADERS = {
    "Accept": "application/json",
    "Accept-Encoding": "identity",  # the limit on a reply's size then bounds its memory too
    "Content-Type": "application/json",
    "User-Agent": "plexa_ros",
}
_TIMEOUTS = {"connect": 5.0, "read": None, "write": None, "pool": None}
_SHORTEST_REAL_SECRET = 8  # a placeholder such as "x" is not worth garbling a reply for

# anyio says this, harmlessly, when shutdown cancels a connection that it was about to open.
warnings.filterwarnings("ignore", r"coroutine 'connect_tcp\.", RuntimeWarning)


class NoResponseError(Exception):
    """`was_sent` is False only if the server cannot have seen the request."""

    def __init__(self, message: str, was_sent: bool) -> None:
        super().__init__(message)
        self.was_sent = was_sent


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str  # with secrets masked

    @property
    def is_ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def complaint(self) -> str:
        """What an error's body says, for one line."""
        try:
            said: Any = jsontext.load(self.text, "the reply")
        except DataError:
            said = self.text
        while isinstance(said, dict):
            keys = ("error", "message", "Message", "detail")
            said = next((said[key] for key in keys if said.get(key)), self.text)
        return printable(" ".join(str(said or "").split()), 300)


class Endpoint:
    """Keeps connections for reuse, and follows no redirect. The caller sets the deadline."""

    def __init__(self, base_url: str, keep_connections_s: float) -> None:
        try:
            url = httpx.URL(base_url)
        except httpx.InvalidURL:
            raise ConfigError("the URL's host name is not valid") from None
        self.host = url.host
        self.url = f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}".rstrip("/")
        self.is_https = url.scheme == "https"
        self._headers = dict(_HEADERS)
        if not keep_connections_s:
            self._headers["Connection"] = "close"
        self._secrets: set[str] = set()
        self._urls: dict[str, httpx.URL] = {}
        self._keep_connections_s = keep_connections_s
        self._transport: httpx.AsyncHTTPTransport | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        if url.userinfo:
            token = b64encode(f"{url.username}:{url.password}".encode()).decode()
            self.protect(token, url.password or url.username)
            self._headers["Authorization"] = f"Basic {token}"

    def protect(self, *secrets: str) -> None:
        """Declares what will be sent here and must be seen nowhere else."""
        if not self.is_https and not _is_loopback(self.host):
            raise ConfigError(
                f"a key or password is never sent over plain http to {self.host}: "
                "use https, or a tunnel to 127.0.0.1"
            )
        for secret in secrets:
            escaped = jsontext.dump(secret)[1:-1]
            self._secrets |= {secret, escaped, escaped.replace("/", "\\/")}

    def masked(self, text: str, shortest: int = 1) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= shortest:
                text = text.replace(secret, "[hidden]")
        return text

    async def send(
        self, method: str, path: str, content: bytes = b"", headers: Mapping[str, str] = {}
    ) -> Response:
        """Sends once. Raises NoResponseError, or DataError for a reply past the size limit."""
        if path not in self._urls:
            self._urls[path] = httpx.URL(self.url + path)
        request = httpx.Request(
            method,
            self._urls[path],
            headers={**self._headers, **headers},
            content=content,
            extensions={"timeout": _TIMEOUTS},
        )
        try:
            response = await self._connections().handle_async_request(request)
            try:
                text = await _read(response)
            finally:
                await response.aclose()
        except (httpx.TransportError, OSError) as error:
            unsent = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
            cause = printable(self.masked(str(error) or type(error).__name__), 200)
            raise NoResponseError(cause, was_sent=not isinstance(error, unsent)) from None
        if self._secrets:
            text = self._masked_reply(text, is_error=response.status_code >= 300)
        return Response(response.status_code, response.headers, text)

    async def aclose(self) -> None:
        transport, self._transport = self._transport, None
        if transport is not None and self._loop is asyncio.get_running_loop():
            await transport.aclose()

    def _masked_reply(self, text: str, is_error: bool) -> str:
        if "\\u" in text:  # JSON may spell any character of a secret as an escape
            try:
                text = jsontext.dump(jsontext.load(text, "the reply"))
            except DataError:
                text = text.replace("\\u", "u")
        return self.masked(text, 3 if is_error else _SHORTEST_REAL_SECRET)

    def _connections(self) -> httpx.AsyncHTTPTransport:
        """A transport without a client: cookies, redirects and .netrc are all unwanted."""
        loop = asyncio.get_running_loop()
        if self._transport is None or loop is not self._loop:
            is_far = self.is_https and not _is_loopback(self.host) and not proxy_bypass(self.host)
            proxy = getproxies().get("https") if is_far else None
            self._loop = loop
            self._transport = httpx.AsyncHTTPTransport(
                verify=self.is_https,  # loading certificates is slow, and plain http has no use
                limits=httpx.Limits(
                    max_connections=None,
                    max_keepalive_connections=8,
                    keepalive_expiry=self._keep_connections_s,
                ),
                proxy=httpx.Proxy(proxy) if proxy else None,
            )
        return self._transport


async def _read(response: httpx.Response) -> str:
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += chunk
        if len(content) > jsontext.MAX_CHARS:
            if response.status_code == 404:  # a website's page for that can be of any size
                return ""
            raise DataError(f"the reply is longer than the limit of {jsontext.MAX_CHARS} bytes")
    return content.decode("utf-8-sig", "replace")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
