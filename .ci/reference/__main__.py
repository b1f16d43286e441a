"""`make reference`: writes the pages, and names each declaration that lacks a description."""

import sys

from .headers import read_layers, undescribed
from .pages import FOLDER, render_pages

layers = read_layers()
FOLDER.mkdir(exist_ok=True)
for name, text in render_pages(layers).items():
    (FOLDER / name).write_text(text, "utf-8")

sys.exit("\n".join(undescribed(layers)) or None)
