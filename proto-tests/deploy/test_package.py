"""The .deb, made from the build tree that the binary is in, and installed under a scratch root."""

import re

import pytest
from support import check_main_job, run

from harness.respite import BINARY


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    directory = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", directory)
    [file] = directory.glob("respite_*.deb")
    return file


@pytest.fixture(scope="module")
def root(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    (root / "var/lib/dpkg").mkdir(parents=True)
    # The scratch root knows of no other package; the machine's own libraries serve.
    run("dpkg", f"--root={root}", f"--log={root}/log", "--force-depends,not-root,bad-path", "-i", package)
    return root


def test_the_installed_program_does_the_main_job(root, redis, tmp_path):
    config = tmp_path / "config.yaml"
    check_main_job([root / "usr/bin/respite", "--config", config], redis, config)


@pytest.mark.parametrize("library", ["libstdc++.so.6", "libgcc_s.so.1"])
def test_it_runs_on_the_compilers_libraries_that_it_brings(root, library):
    loaded = dict(re.findall(r"(\S+) => (\S+)", run("ldd", root / "usr/bin/respite")))
    assert (root / "usr/lib/respite" / library).samefile(loaded[library])


def test_the_dependencies_are_declared_and_available(package):
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libhiredis", "libssl", "ca-certificates", "tzdata"))
    assert "Inst respite" in run("apt-get", "install", "--simulate", "--reinstall", package)


def test_the_sample_settings_are_valid(root):
    assert run(root / "usr/bin/respite", "check", "--config", root / "usr/share/respite/config.yaml")


def test_systemd_accepts_the_unit(root):
    unit = root / "usr/lib/systemd/system/respite.service"
    # systemd looks for the program in the machine's own directories.
    draft = root / "respite.service"
    draft.write_text(unit.read_text().replace("ExecStart=respite ", f"ExecStart={root}/usr/bin/respite "))
    assert run("sh", "-c", 'systemd-analyze verify --man=no "$0" 2>&1', draft) == ""


def test_the_manual_names_every_command_and_flag(root):
    manual = (root / "usr/share/man/man1/respite.1").read_text()
    commands = re.findall(r"^\.It Cm (\w+)", manual, re.MULTILINE)
    usage = run(BINARY, "--help")
    assert sorted(commands) == sorted(re.findall(r"^  ([a-z]+)  ", usage, re.MULTILINE))
    usage += "".join(run(BINARY, command, "--help") for command in commands)
    assert set(re.findall(r"Fl -([a-z-]+)", manual)) == set(re.findall(r"--([a-z][a-z-]+)", usage))
