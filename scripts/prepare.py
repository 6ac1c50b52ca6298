"""The slow half of scripts/env: fills a venv, redoing only what has changed.

It starts on whichever python3 is on the PATH, so that it can say when that one is too old.
"""

from __future__ import annotations

import os
import platform
import runpy
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements"
SITE = Path(sysconfig.get_path("purelib"))
SOURCED = os.environ.get("ROS_DISTRO")


def fail(problem: str) -> None:
    sys.exit(f"scripts/env: {problem}")


def run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=ROOT).returncode:
        fail(f"this failed: {' '.join(map(str, command))}")


def load_interfaces() -> dict:
    return runpy.run_path(str(ROOT / "cmake/interfaces.py"))


def require_a_fitting_python() -> None:
    here = f"python3 is {platform.python_version()} ({sys.executable})"
    if SOURCED:
        if subprocess.run([sys.executable, "-c", "import rclpy"], capture_output=True).returncode:
            fail(
                f"ROS {SOURCED} is sourced, but {here} and cannot import its rclpy. "
                "Put the system's python3 first on the PATH, or use a shell with no ROS sourced."
            )
    elif (sys.platform, platform.machine()) != ("linux", "x86_64"):
        fail("the ROS wheels are for x86-64 Linux. Install ROS 2, and source it.")
    elif not (3, 10) <= sys.version_info[:2] <= (3, 14):
        fail(f"the ROS wheels need Python 3.10 to 3.14, and {here}. Put one first on the PATH.")
    if not find_spec("ensurepip"):
        fail("Python cannot make a venv. Run: sudo apt install python3-venv")


def make_venv(venv: Path) -> None:
    require_a_fitting_python()
    load_interfaces()["require_tools"]()
    print(f"Making {venv}", flush=True)
    run(sys.executable, "-m", "venv", *(["--system-site-packages"] if SOURCED else []), venv)


def install_requirements(venv: Path, packages: str) -> None:
    files = [REQUIREMENTS / "runtime.txt"]
    if not SOURCED:
        files.append(REQUIREMENTS / f"{venv.name}.txt")
    if packages == "full":
        files += [REQUIREMENTS / "dev.txt", *sorted(REQUIREMENTS.glob("extras/*.txt"))]
    wanted = "".join(file.read_text() for file in files)
    stamp = venv / f"{packages}.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        names = ", ".join(file.stem for file in files)
        print(f"Installing Python packages (up to a minute): {names}", flush=True)
        pip = [sys.executable, "-m", "pip", "install", "-qq", "--no-compile", "setuptools"]
        run(*pip, *(f"--requirement={file}" for file in files))
        stamp.write_text(wanted)


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.is_symlink() or path.readlink() != target:
        path.unlink(missing_ok=True)
        path.symlink_to(target)


def install_package(venv: Path, packages: str) -> None:
    """Like `colcon build --symlink-install`, but a new config file needs no build."""
    for library in SITE.glob("ros_*.libs/*"):
        link(venv / "lib" / library.name, library)
    generated = load_interfaces()["generate"](
        venv / "interfaces", python_only=not SOURCED, with_tf=packages == "full"
    )
    for base, files in (SITE, generated.python), (venv, generated.data):
        for name, built in files.items():
            # Replaced in one step: a running process may have the old library mapped.
            (base / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(shutil.copy2(built, venv / "incoming"), base / name)
    run(sys.executable, "-Wignore", "setup.py", "--quiet", "egg_info", "--egg-base", SITE)
    link(venv / "share/ament_index/resource_index/packages/plexa_ros", ROOT / "resource/plexa_ros")
    link(venv / "lib/plexa_ros", ROOT / "libexec")
    link(venv / "bin/plexa", ROOT / "libexec/plexa")
    # `ros2 launch` does not look into a linked folder.
    for path in ROOT / "config", ROOT / "package.xml", *ROOT.glob("launch/*.py"):
        link(venv / "share/plexa_ros" / path.relative_to(ROOT), path)


def main(venv: Path, packages: str) -> None:
    python = venv / "bin/python"
    if Path(sys.prefix) != venv:
        if not (python.exists() and (venv / "bin/pip").exists()):
            shutil.rmtree(venv)  # half made, or its Python is gone
            make_venv(venv)
        os.environ.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None)
        os.execv(python, [python, *sys.argv])
    install_requirements(venv, packages)
    # Not left to pip, so that it gets the core that the first half of the build leaves idle.
    with subprocess.Popen([python, "-Wignore", "-m", "compileall", "-qq", SITE]):
        install_package(venv, packages)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2])
    except KeyboardInterrupt:
        sys.exit(130)
