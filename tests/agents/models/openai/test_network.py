"""Proxies and certificates: a key goes only where it was meant to, and a bad setting is named."""

import socketserver
import ssl
import subprocess
import threading

import pytest

from kestrel.agents.models.openai.network import is_loopback
from support.server import Server

FAR_AWAY = "http://models.invalid/v1"


@pytest.fixture
def proxy():
    """A proxy that keeps the first bytes of each connection and then hangs up."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            listener.heard.append(self.request.recv(4096))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as listener:
        listener.heard, listener.address = [], f"127.0.0.1:{listener.server_address[1]}"
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield listener
        listener.shutdown()


@pytest.fixture
def secure(tmp_path):
    """A server with a certificate that it signed itself."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*command, *subject], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = Server(context)
    server.certificate = certificate
    yield server
    server.stop()


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_server_on_this_computer_is_never_reached_by_proxy(
    server, workspace, proxy, monkeypatch, variable, host
):
    monkeypatch.setenv(variable, f"http://{proxy.address}")
    workspace.base_url = server.url.replace("127.0.0.1", host)
    assert ((await workspace.start().send("hi")).stop, proxy.heard) == ("answered", [])


@pytest.mark.parametrize("host", ["localhost", "api.localhost", "127.8.9.1", "127.1", "::1", "0.0.0.0"])
def test_this_computer_is_known_by_any_of_its_names(host):
    assert (is_loopback(host), is_loopback(f"{host}.example.com")) == (True, False)


@pytest.mark.parametrize(("scheme", "opening"), [("http", b"GET http://models.invalid"), ("socks5", b"\x05")])
async def test_any_other_server_is_reached_by_proxy(workspace, proxy, monkeypatch, scheme, opening):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.address}")
    workspace.base_url = FAR_AWAY
    turn = await workspace.start().send("hi")
    assert proxy.heard[0].startswith(opening)
    assert turn.problem.cause in ("unreachable", "broken")


async def test_a_proxy_that_cannot_be_used_is_named_without_its_password(workspace, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@127.0.0.1:9")
    workspace.base_url = FAR_AWAY
    problem = (await workspace.start().send("hi")).problem
    assert (problem.cause, "ALL_PROXY" in problem.text, "hunter2" in problem.text) == ("network", True, False)


@pytest.mark.parametrize("content", [None, "not a certificate"])
async def test_a_bad_certificate_file_is_named_and_harms_no_plain_server(
    server, workspace, secure, monkeypatch, tmp_path, content
):
    if content:
        (tmp_path / "bad.pem").write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "bad.pem"))
    assert (await workspace.start().send("hi")).stop == "answered"
    workspace.base_url = secure.url
    assert "No certificates can be read from SSL_CERT_FILE" in (await workspace.start().send("hi")).problem.text


async def test_an_untrusted_certificate_gets_advice_that_works(workspace, secure, monkeypatch):
    workspace.base_url = secure.url
    problem = (await workspace.start().send("hi")).problem
    assert (problem.cause, "not trusted" in problem.text, "SSL_CERT_FILE" in problem.text) == ("network", True, True)
    await workspace.disconnect()
    monkeypatch.setenv("SSL_CERT_FILE", str(secure.certificate))
    assert (await workspace.start().send("hi")).stop == "answered"


async def test_https_to_a_plain_server_is_named(server, workspace):
    workspace.base_url = server.url.replace("http:", "https:")
    assert "http://" in (await workspace.start().send("hi")).problem.text
