"""The image that `./dev test image` has just built. The file's name keeps it out of other runs."""

import json

import pytest
from support import check_main_job, run


@pytest.fixture(scope="module")
def container():
    name = run("buildah", "from", "--pull-never", "localhost/respite").strip()
    yield name
    run("buildah", "rm", name)


def test_the_entrypoint_does_the_main_job(container, redis, tmp_path):
    image = json.loads(run("buildah", "inspect", container))["OCIv1"]["config"]
    assert image["User"] == "65532:65532"
    tmp_path.chmod(0o755)
    command = ["buildah", "run", "--volume", f"{tmp_path}:/etc/respite:ro", container, "--"]
    command += [*image["Entrypoint"], "--config", "/etc/respite/config.yaml"]
    check_main_job(command, redis, tmp_path / "config.yaml")


def test_it_has_certificates_and_no_compiler(container):
    script = "test -s /etc/ssl/certs/ca-certificates.crt && ! command -v g++ && id -u"
    assert run("buildah", "run", container, "--", "sh", "-c", script).strip() == "65532"
