"""Throwaway TLS certificates, made with the openssl program."""

import subprocess


class Authority:
    """Keeps its files in `folder`. `file` is its own certificate."""

    def __init__(self, folder):
        self._folder = folder
        folder.mkdir()
        self.file, self._key = self._make("authority")

    def issue(self, name, valid_for="DNS:localhost,IP:127.0.0.1"):
        """Returns the paths of a certificate and its key."""
        extensions = ["-addext", f"subjectAltName={valid_for}", "-addext", "basicConstraints=CA:FALSE"]
        return self._make(name, "-CA", self.file, "-CAkey", self._key, *extensions)

    def _make(self, name, *more):
        certificate, key = str(self._folder / f"{name}.pem"), str(self._folder / f"{name}.key")
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2".split()
        files = ["-subj", f"/CN={self._folder.name} {name}", "-out", certificate, "-keyout", key]
        subprocess.run([*request, *files, *more], check=True, capture_output=True)
        return certificate, key

    def server_options(self, **certificate):
        """What makes a `Redis`, `Sentinels` or `Cluster` speak TLS, and trust this authority."""
        cert_file, key_file = self.issue("server", **certificate)
        return {"tls_cert_file": cert_file, "tls_key_file": key_file, "tls_ca_cert_file": self.file}
