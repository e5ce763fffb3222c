"""docs/watch.svg is what `make picture` draws from today's `bide watch`."""

import re
from xml.etree import ElementTree

from support import ROOT
from support.collection import environment, run


def words(picture):
    """Its text, without the numbers: the port and the seconds differ from run to run."""
    texts = ElementTree.parse(picture).iter("{http://www.w3.org/2000/svg}text")
    return re.sub(r"[\d>]", "", " ".join(text.text or "" for text in texts)).split()


def test_the_picture_is_up_to_date(collection, tmp_path):
    (tmp_path / "bide").symlink_to(collection.bide)
    (tmp_path / "bide-sim").symlink_to(collection.simulator)
    run(environment("dev") / "bin/python", ROOT / "scripts/picture.py", tmp_path, tmp_path / "watch.svg")
    assert words(tmp_path / "watch.svg") == words(ROOT / "docs/watch.svg"), "run `make picture`"
    assert {"gate", "awaiting", "approval"} <= set(words(tmp_path / "watch.svg"))
