"""CPack's packages, made and used by someone who isn't root: with clang where there is one, with a
strict umask, and in folders with spaces in their names."""

import functools
import os
import pwd
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

import build
from main_jobs import assert_main_jobs, build_examples
from projects import cmake, configure_and_build, need_programs

CPACK = Path(build.CONFIG["cmake"]).with_name("cpack")
NAME = f"hpcprobes-{build.CONFIG['version']}"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    build.run(CPACK, "--config", build.ROOT / "CPackSourceConfig.cmake", cwd=folder)
    return (folder / f"{NAME}.tar.gz").read_bytes()


@pytest.fixture(scope="module")
def home(sources):
    """From here on, root runs each command as nobody."""
    with tempfile.TemporaryDirectory(" of a user") as folder, pytest.MonkeyPatch.context() as patch:
        if os.geteuid() == 0:
            user = pwd.getpwnam("nobody")
            os.chown(folder, user.pw_uid, user.pw_gid)
            patch.setattr(subprocess, "Popen", functools.partial(
                subprocess.Popen, user=user.pw_uid, group=user.pw_gid, extra_groups=[]))
        patch.setenv("HOME", folder)
        assert build.run("id", "-u", cwd=folder).stdout != "0\n"
        yield Path(folder)


@pytest.fixture(scope="module")
def packages(home, sources):
    """The folder that holds them. Their sources and their build are gone."""
    (home / "sources.tar.gz").write_bytes(sources)
    build.run("tar", "xf", "sources.tar.gz", cwd=home)
    assert not [name for name in os.listdir(home / NAME) if name in (".git", "build")]
    compiler = shutil.which("clang") or build.CONFIG["cc"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        configure_and_build(NAME, f"-DCMAKE_C_COMPILER={compiler}", "-DCMAKE_BUILD_TYPE=Release",
                            "-DBUILD_TESTING=OFF", "-DCMAKE_INSTALL_PREFIX=/usr")
        made = build.run(CPACK, "--config", "b/CPackConfig.cmake", umask=0o077)
        assert "warning" not in made.stderr.lower()
        cmake("-E", "rm", "-r", NAME, "b", "_CPack_Packages")
    return home


@pytest.fixture(autouse=True)
def users_folder(fresh_folder, home, monkeypatch):
    monkeypatch.chdir(build.run("mktemp", "-d", "-p", home, cwd=home).stdout.strip())
    # So that the user may build in the folders that the test makes.
    mask = os.umask(0)
    yield
    os.umask(mask)


def assert_all_may_read(folder):
    for path in folder.rglob("*"):
        wanted = stat.S_IROTH | (stat.S_IXOTH if path.is_dir() else 0)
        assert path.stat().st_mode & wanted == wanted, path


@pytest.fixture
def unpacked(packages):
    (tarball,) = packages.glob(f"{NAME}-Linux-*.tar.gz")
    build.run("tar", "xpf", tarball)
    (prefix,) = Path.cwd().iterdir()
    return prefix


def test_the_tarball(unpacked):
    assert_all_may_read(unpacked)
    assert_main_jobs(unpacked, build_examples(unpacked, ["together", "mpidbg"]))
    roofs = build.run(unpacked / "bin/roofline-bench", "--quick", "--threads", 1).stdout
    assert "NUMANode:0" in roofs


@pytest.fixture
def deb(packages):
    need_programs("dpkg-deb", "dpkg-shlibdeps")
    (path,) = packages.glob(f"hpcprobes_{build.CONFIG['version']}_*.deb")
    return path


def test_the_deb_holds_the_tree_of_the_tarball(deb, unpacked):
    build.run("dpkg-deb", "--extract", deb, "root")
    assert os.listdir("root") == ["usr"]
    assert_all_may_read(Path("root"))
    build.run("diff", "--recursive", "--no-dereference", "root/usr", unpacked)
    assert all(os.access(program, os.X_OK) for program in Path("root/usr/bin").iterdir())


def test_the_deb_is_roots_and_names_what_it_needs(deb):
    listing = build.run("dpkg-deb", "--contents", deb).stdout
    assert {line.split()[1] for line in listing.splitlines()} == {"root/root"}
    assert "ldconfig" in build.run("dpkg-deb", "--info", deb, "triggers").stdout
    depends = build.run("dpkg-deb", "--field", deb, "Depends").stdout
    assert all(name in depends for name in ("libhwloc", "libelf", "python3-numpy"))
    # This fails unless each of them names a package that is installed here.
    recommends = build.run("dpkg-deb", "--field", deb, "Recommends").stdout
    Path("control").write_text("Source: none\n")
    build.run("dpkg-checkbuilddeps", "-I", "-d", f"{depends.strip()}, {recommends.strip()}",
              "control")
