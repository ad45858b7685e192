"""Set up proxies and TLS, and read a response of limited size.

A server on this computer is reached directly, and any other as the proxy variables say.
"""

import os
import socket
import ssl
from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..protocol import ModelError

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Response

PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"
MAX_RESPONSE_BYTES = 10**7


def make_http_client(base_url: str) -> "AsyncClient":
    """Return the HTTP client for a server. Raise ModelError if a certificate or proxy variable cannot be used."""
    import httpx2
    import openai

    address = urlsplit(base_url)
    is_local = is_loopback(address.hostname or "")
    try:
        if is_local and address.scheme == "http":
            # Loading certificates is slow, and none is needed here. An empty context trusts no server.
            ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        else:
            ssl_context = httpx2.create_ssl_context()
    except OSError:
        variable = "SSL_CERT_FILE" if os.environ.get("SSL_CERT_FILE") else "SSL_CERT_DIR"
        advice = "point it at certificates in PEM format, or unset it"
        raise ModelError("network", f"No certificates can be read from {variable}: {advice}.") from None
    try:
        return openai.DefaultAsyncHttpxClient(verify=ssl_context, trust_env=not is_local)
    except (ValueError, httpx2.InvalidURL):
        # The error itself is not quoted, because a proxy's address may hold a password.
        advice = f"check that each of {PROXY_VARIABLES} is unset, or an http, https or socks5 address"
        raise ModelError("network", f"A proxy setting cannot be used: {advice}.") from None


async def read_body(response: "Response") -> bytes:
    """Return the whole body of a response. Raise ModelError as soon as it is over the limit."""
    body = bytearray()
    async for block in response.aiter_bytes():
        body += block
        if len(body) > MAX_RESPONSE_BYTES:
            text = f"The response is over the limit of {MAX_RESPONSE_BYTES:,} bytes: check the server's address."
            raise ModelError("garbled", text)
    return bytes(body)


def is_loopback(host: str) -> bool:
    """Return whether a host is this computer, however its address is written."""
    if f".{host}".rstrip(".").endswith(".localhost"):
        return True
    with suppress(OSError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # This expands short forms such as 127.1.
    try:
        address = ip_address(host)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return address.is_loopback or address.is_unspecified


def uses_proxy(base_url: str) -> bool:
    """Return whether the environment sends requests for this URL through a proxy."""
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(base_url)
    host = address.hostname or ""
    proxies = getproxies()
    has_proxy = address.scheme in proxies or "all" in proxies
    return has_proxy and not (is_loopback(host) or proxy_bypass(host))
