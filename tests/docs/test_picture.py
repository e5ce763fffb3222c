"""The pictures in docs/ are what `make picture` draws from today's `bide`."""

import re
from xml.etree import ElementTree

from support import ROOT
from support.collection import environment, run


def words(picture):
    """Its text, without the numbers: the port and the seconds differ from run to run."""
    texts = ElementTree.parse(picture).iter("{http://www.w3.org/2000/svg}text")
    return re.sub(r"[\d>]", "", " ".join(text.text or "" for text in texts)).split()


def test_the_pictures_are_up_to_date(collection, tmp_path):
    (tmp_path / "bide").symlink_to(collection.bide)
    (tmp_path / "bide-sim").symlink_to(collection.simulator)
    run(environment("dev") / "bin/python", ROOT / "scripts/picture.py", tmp_path, tmp_path)
    for name, expected in (("watch.svg", {"gate", "awaiting", "approval"}), ("plan.svg", {"hosts", "'db'?"})):
        assert words(tmp_path / name) == words(ROOT / "docs" / name), "run `make picture`"
        assert expected <= set(words(tmp_path / name))
