"""Self-signed certificates, each in one file with its key."""

import subprocess

from harness import beds


def make_certificate(path, address="127.0.0.1"):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    names = ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}"]
    command = [beds.require_command("openssl"), "req", "-x509", *key, *names]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path
