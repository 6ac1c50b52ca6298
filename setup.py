import os
import runpy
from pathlib import Path
from xml.etree import ElementTree

import setuptools

ROOT = Path(__file__).resolve().parent  # `colcon build --symlink-install` runs a link to this file
MANIFEST = ElementTree.parse(ROOT / "package.xml").getroot()


class WithInterfaces(setuptools.Distribution):
    """Installs the generated msg/, srv/ and action/ along with the data files."""

    def has_ext_modules(self):
        return "bdist_wheel" in self.commands  # so that a wheel names its Python and platform

    def run_command(self, command):
        if command in ("install_data", "symlink_data") and not self.have_run.get(command):
            installer = self.get_command_obj(command)
            installer.ensure_finalized()
            installer.data_files = [*installer.data_files, *self._interfaces(installer)]
        super().run_command(command)

    def _interfaces(self, installer):
        work = Path(installer.get_finalized_command("build").build_base, "interfaces")
        generate = runpy.run_path(str(ROOT / "cmake/interfaces.py"))["generate"]
        generated = generate(work, python_only="bdist_wheel" in self.commands)  # pip, not colcon
        library = installer.get_finalized_command("install").install_lib
        site = Path(os.path.relpath(library, installer.install_dir))
        files = generated.data | {site / name: built for name, built in generated.python.items()}
        return [(str(name.parent), [str(built)]) for name, built in files.items()]


def requirements(name):
    lines = (ROOT / "requirements" / name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def tree(folder, destination):
    files = (path for path in sorted((ROOT / folder).rglob("*")) if path.is_file())
    return [
        (str(destination / path.parent.relative_to(ROOT / folder)), [str(path.relative_to(ROOT))])
        for path in files
        if "__pycache__" not in path.parts
    ]


setuptools.setup(
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    python_requires=">=3.10",  # colcon cannot read this key from setup.cfg
    packages=setuptools.find_packages(include=["plexa_ros", "plexa_ros.*"]),
    package_data={"": ["*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/plexa_ros"]),
        ("share/plexa_ros", ["package.xml"]),
        *tree("config", "share/plexa_ros/config"),
        *tree("launch", "share/plexa_ros/launch"),
        # As data, these keep `#!/usr/bin/env python3`, and so run in whichever venv is active.
        *tree("libexec", "lib/plexa_ros"),
    ],
    install_requires=requirements("runtime.txt"),
    extras_require={
        **{path.stem: requirements(path) for path in ROOT.glob("requirements/extras/*.txt")},
        "standalone": requirements("kilted.txt"),
        "test": requirements("dev.txt"),  # colcon looks here for pytest
    },
    distclass=WithInterfaces,
    zip_safe=False,
)
