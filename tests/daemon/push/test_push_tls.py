"""The server's certificate, and brood's own."""

import pytest
import stored
from certificates import make_certificate
from daemon_state import IDLE, tickets, warning


@pytest.mark.parametrize(
    ("address", "authority", "complaint"),
    [
        ("127.0.0.1", "own.pem", None),
        ("127.0.0.1", None, "certificate"),
        ("127.0.0.1", "other.pem", "certificate"),
        ("127.0.0.2", "own.pem", "name"),
    ],
)
def test_certificates_are_verified(host, daemon, folder, receiver, address, authority, complaint):
    server = receiver(certificate=make_certificate(host.folder / "own.pem", address)).listen()
    make_certificate(host.folder / "other.pem", address)
    stored.leave(folder, "otlp")
    brood = daemon("--push", f"otlp={server.url}", *["--push-ca", authority] * bool(authority))

    if complaint:
        assert complaint in warning(brood, "cannot send")
        assert not server.requests
        assert tickets(folder)
    else:
        assert server.wait_for(1)[0].series[0].profile.count == 1


@pytest.mark.parametrize("options", ["--push-cert=both", "--push-cert=cert --push-key=key"])
def test_a_server_that_asks_for_a_certificate(host, daemon, folder, receiver, protocol, options):
    client = make_certificate(host.folder / "both")
    key, mark, certificate = client.read_text().partition("-----BEGIN CERTIFICATE")
    (host.folder / "key").write_text(key, newline="\r\n")
    (host.folder / "cert").write_text(mark + certificate, newline="\r\n")
    server = receiver(certificate=make_certificate(host.folder / "ca"), clients=client).listen()
    stored.leave(folder, protocol)
    daemon(f"--push={protocol}={server.url}", "--push-ca=ca", *options.split(), *IDLE)

    assert server.wait_for(1)[0].series[0].profile.count == 1


def test_a_certificate_is_renewed_without_a_reload(host, daemon, folder, receiver):
    trusted, shown = make_certificate(host.folder / "new"), make_certificate(host.folder / "shown")
    server = receiver(certificate=make_certificate(host.folder / "ca"), clients=trusted).listen()
    stored.leave(folder, "otlp")
    brood = daemon(f"--push=otlp={server.url}", "--push-ca=ca", "--push-cert=shown", *IDLE)

    warning(brood, "cannot send")
    assert not server.requests
    trusted.replace(shown)
    assert server.wait_for(1)[0].series[0].profile.count == 1
