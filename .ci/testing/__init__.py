"""What the test runner and the end-to-end tests share."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("WEFT_BUILD", "build")
LAYERS = ["runtime", "net", "tls", "http"]
