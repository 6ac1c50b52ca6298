import re
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ament_index_python import get_package_prefix, get_package_share_path, get_resources

from test.support.paths import ROOT


def test_package_xml_names_every_ros_package_that_the_source_imports():
    source = "\n".join(path.read_text() for path in ROOT.glob("plexa_ros/**/*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (\w+)", source, re.MULTILINE))
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    named = {element.text for element in manifest if element.tag in ("depend", "exec_depend")}

    assert imported & get_resources("packages").keys() <= named | {"plexa_ros"}


@pytest.mark.parametrize("kind", ["msg", "srv", "action"])
def test_every_interface_is_built_and_its_type_support_loads(kind):
    module = import_module(f"plexa_ros.{kind}")
    for path in ROOT.glob(f"{kind}/*.{kind}"):
        getattr(module, path.stem).__import_type_support__()
        installed = get_package_share_path("plexa_ros") / kind / path.name
        assert installed.read_text() == path.read_text()


def test_config_launch_files_and_executables_are_where_ros_looks():
    share = get_package_share_path("plexa_ros")
    wanted = [*ROOT.glob("config/**/*.*"), *ROOT.glob("launch/*.py")]

    assert [path for path in wanted if not (share / path.relative_to(ROOT)).exists()] == []
    for name in "space", "bodies":
        assert Path(get_package_prefix("plexa_ros"), "lib/plexa_ros", name).stat().st_mode & 0o100
