import sys
import zipfile
from importlib import metadata

import pytest

from stalwart_agents.plugin.discovery import EntryPoint, entry_points

GUARD = "[stalwart]\nguard = json.decoder:JSONDecoder.decode\n"


def listed(points):
    return sorted((point.name, point.value, point.dist.name) for point in points)


def agreed():
    """What both we and the standard library find."""
    ours = listed(entry_points())
    assert ours == listed(metadata.entry_points(group="stalwart"))
    return {name: value for name, value, _ in ours}


def install(root, folder, text):
    (info := root / folder).mkdir(parents=True)
    for name in ("METADATA", "PKG-INFO"):
        (info / name).write_text("Name: acme-guard\nVersion: 1\n")
    (info / "entry_points.txt").write_bytes(text.encode())
    return root


@pytest.fixture(autouse=True)
def ordinary(monkeypatch):
    """Other tests' libraries add finders, which would send every case to the standard library."""
    finders = [f for f in sys.meta_path if isinstance(f, type) and "frozen" in f.__module__]
    monkeypatch.setattr(sys, "meta_path", finders)


@pytest.mark.parametrize(
    "text",
    [
        GUARD,
        GUARD.replace("\n", "\r\n"),
        "[console_scripts]\nstalwart = a:b\n\n" + GUARD + "# old = gone\n[stalwart.x]\nno = a\n",
        "  [stalwart]  \n\n  guard=json.decoder : JSONDecoder.decode [extra]  ",
    ],
)
def test_an_ordinary_install_is_read_as_the_standard_library_reads_it(tmp_path, monkeypatch, text):
    monkeypatch.syspath_prepend(install(tmp_path, "acme_guard-1.dist-info", text))
    assert agreed().keys() >= {"guard", "python"}
    [point] = [point for point in entry_points() if point.name == "guard"]
    assert (type(point), point.load().__qualname__) == (EntryPoint, "JSONDecoder.decode")


def test_of_two_installs_of_one_distribution_the_first_counts(tmp_path, monkeypatch):
    old = install(tmp_path / "old", "Acme.Guard-1.dist-info", "[stalwart]\nguard = old\n")
    new = install(tmp_path / "new", "acme_guard-2.dist-info", "[stalwart]\nguard = new\n")
    monkeypatch.syspath_prepend(old)
    monkeypatch.syspath_prepend(new)
    assert agreed()["guard"] == "new"


@pytest.mark.parametrize("way", ["egg-info", "egg", "zip", "finder"])
def test_no_unusual_install_hides_a_guard(tmp_path, monkeypatch, way):
    if way == "egg-info":
        monkeypatch.syspath_prepend(install(tmp_path, "acme_guard.egg-info", GUARD))
    elif way == "egg":
        monkeypatch.syspath_prepend(install(tmp_path / "acme_guard-1.egg", "EGG-INFO", GUARD))
    else:
        info = install(tmp_path, "acme_guard-1.dist-info", GUARD) / "acme_guard-1.dist-info"
    if way == "zip":
        with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
            for file in info.iterdir():
                archive.write(file, file.relative_to(tmp_path))
        monkeypatch.syspath_prepend(tmp_path / "all.zip")
    elif way == "finder":

        class Finder(metadata.DistributionFinder):
            def find_spec(self, *_):
                return None

            def find_distributions(self, context=None):
                return [metadata.Distribution.at(info)]

        sys.meta_path.append(Finder())
    assert "guard" in agreed()
