"""The reference covers the whole public interface, and every link in the manual leads somewhere."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import pandas_outlier

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
SHARED = REFERENCE.partition("\n## Shared keywords")[2].partition("\n## ")[0]
CLASSES = [
    each
    for each in (getattr(pandas_outlier, name) for name in pandas_outlier.__all__)
    if inspect.isclass(each) and each is not pandas_outlier.OutlierWarning
]


def section(name):
    """Return the part of the reference whose heading has this name, or an empty text."""
    parts = re.split(r"(?m)^###? ", REFERENCE)
    return "".join(part for part in parts if f"`{name}`" in part.partition("\n")[0])


def members(owner):
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    names = {*(field.name for field in fields), *dir(owner)}
    return sorted(name for name in names if not name.startswith("_"))


def parameters(function):
    """Return each parameter as the reference writes it, such as `top=None` or `model`."""
    return [
        name if each.default is each.empty else f"{name}={each.default!r}".replace("'", '"')
        for name, each in inspect.signature(function).parameters.items()
        if name != "self"
    ]


def in_signature(text, name):
    """Return the parameters of the first signature of this method in the text."""
    found = re.search(rf"[.`]{name}\(((?:[^()]|\(\))*)\)", text)
    return set(re.split(r",\s+", found[1])) - {"", "*", "..."} if found else set()


def in_tables(text):
    """Return the parameters that the text's tables of parameters list, with their defaults."""
    tables = re.findall(r"(?m)^\| Parameter \|.*\n.*\n((?:\|.*\n)+)", text)
    cells = [line.split("|")[1:3] for line in "".join(tables).splitlines()]
    return {
        f"{name}={default.strip(' `')}".rstrip("=")
        for names, default in cells
        for name in re.findall(r"\w+", names)
    }


@pytest.mark.parametrize("name", members(pandas_outlier.OutlierAccessor))
def test_a_method_is_listed_with_its_parameters_and_their_defaults(name):
    actual = set(parameters(getattr(pandas_outlier.OutlierAccessor, name)))
    own, shared = section(name), in_tables(SHARED)
    explained = in_tables(section("describe_subspace") if name == "all_subspaces" else own)
    assert actual - shared <= in_signature(own, name) <= actual
    assert actual - shared <= explained
    assert in_tables(own) <= actual


@pytest.mark.parametrize("owner", CLASSES, ids=lambda owner: owner.__name__)
def test_a_result_is_listed_with_its_members(owner):
    assert f"`{owner.__name__}" in REFERENCE
    if owner is pandas_outlier.OutlierAccessor:
        return
    text = "".join(section(base.__name__) for base in owner.__mro__)
    for name in members(owner):
        assert re.search(rf"(?m)^\|[^|]*`{name}[`(]", text), name
        if inspect.isfunction(method := getattr(owner, name, None)):
            listed = in_signature(section("save") if name == "save" else text, name)
            assert listed == set(parameters(method)), name


def test_load_is_listed_with_its_parameters():
    assert in_signature(section("load"), "load") == set(parameters(pandas_outlier.load))


def test_every_column_of_a_result_is_listed():
    snapshot = (ROOT / "tests" / "released_interface.txt").read_text(encoding="utf-8")
    results = re.findall(r"(?m)^(\w+)(.*) gives: (.*)$", snapshot)
    assert results
    for name, call, columns in results:
        text = section(name) + (section("find") if "long" in call else "")
        # The columns of a wide layout are those of the user's own table.
        for column in [] if "wide" in call else columns.split(", "):
            assert f"`{column}`" in text, (name, call, column)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """Return the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchors(target).count(anchor) != 1):
            broken.append(link)
    assert not broken
