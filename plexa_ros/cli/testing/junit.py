"""A report as JUnit XML, which CI services show."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from plexa_ros.cli.testing.suites import Report
from plexa_ros.core.errors import StorageError
from plexa_ros.core.text import printable

UNEXERCISED = "no case exercises this rule"
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_LONGEST = 5000

_Entry = tuple[str, str, str]  # a name, what is wrong as a tag or "", and the message


def write_report(path: Path, report: Report, needs_all_rules: bool) -> None:
    suites = [
        _suite(
            f"{suite.file} on {suite.config}",
            [(r.name, r.failure and "failure", f"{r.where}: {r.failure}") for r in suite.results],
        )
        for suite in report.suites
    ]
    tag = "failure" if needs_all_rules else "skipped"
    for config, names in report.unexercised.items():
        if names:
            suites.append(_suite(f"rules of {config}", [(n, tag, UNEXERCISED) for n in names]))
    _write(path, suites)


def write_error(path: Path, message: str) -> None:
    """So that the report of an earlier run is not taken for this one's."""
    _write(path, [_suite("plexa test", [("the files can be read", "error", message)])])


def _suite(title: str, entries: Sequence[_Entry]) -> Element:
    """XML cannot hold a control character, even as an escape."""
    title = printable(title, _LONGEST)
    suite = Element("testsuite", name=title, tests=str(len(entries)))
    for key, tag in _COUNTS.items():
        suite.set(key, str(sum(entry[1] == tag for entry in entries)))
    for name, tag, message in entries:
        case = SubElement(suite, "testcase", name=printable(name), classname=title)
        if tag:
            text = printable(message, _LONGEST)
            SubElement(case, tag, message=text).text = text
    return suite


def _write(path: Path, suites: Sequence[Element]) -> None:
    totals = {key: str(sum(int(s.attrib[key]) for s in suites)) for key in ("tests", *_COUNTS)}
    root = Element("testsuites", totals)
    root.extend(suites)
    indent(root)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        ElementTree(root).write(path, "utf-8", xml_declaration=True)
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error.strerror}") from None
