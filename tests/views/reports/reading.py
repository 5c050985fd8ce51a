"""What a reader sees in a page."""

import base64
import html
import re
from xml.etree import ElementTree

_PICTURE = re.compile(r'src="data:image/svg\+xml;base64,([^"]*)"')


def words(page):
    body = page.partition("<body>")[2] or page
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body.replace("<wbr>", ""))).split())


def in_view(page):
    """The page without what is folded away."""
    return re.sub(r"<details>.*?</details>", "", page, flags=re.S)


def drawings(page):
    return [ElementTree.fromstring(base64.b64decode(each)) for each in _PICTURE.findall(page)]


def pictures(page):
    """The text in each picture."""
    texts = (each.iterfind(".//{*}text") for each in drawings(page))
    return [" ".join(" ".join(t for e in each for t in e.itertext()).split()) for each in texts]
