"""The manual against the program."""

import os
import re
import sys
from pathlib import Path

import pytest

import make_key_pages
from program import CONFIG, PROGRAM, ROOT, call


@pytest.mark.filterwarnings("ignore:RADECSYS")  # which the headers keep, as Lenstool's do
@pytest.mark.parametrize("page", ["lens", "fdtd", "nbody", "blackhole", "lattice", "output", "pictures"])
def test_snippets_run_and_print_what_the_page_says(page, capsys):
    """Fenced `sh` and `python` blocks run in order; a `text` block is what the one before printed."""
    for module in ("matplotlib", "astropy"):
        pytest.importorskip(module)
    blocks = re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / f"docs/{page}.md").read_text(), re.MULTILINE | re.DOTALL
    )
    assert "sh" in dict(blocks)
    Path("config").symlink_to(CONFIG)
    path = f"{PROGRAM.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    names = {}
    for language, text in blocks:
        if language == "sh":
            call("bash", "-ec", text, env={"PATH": path})
        elif language == "python":
            exec(text, names)
        elif language == "text":
            assert capsys.readouterr().out == text


def test_key_pages_are_current():
    pages = make_key_pages.pages(PROGRAM)
    assert "| `iterations` | a whole number in [1, 1e9] | `1000` |" in pages[ROOT / "docs/keys/mandelbrot.md"]
    for path, page in pages.items():
        assert path.read_text() == page, f"run: scripts/make_key_pages.py {PROGRAM}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.skipif(not (ROOT / "README.md").exists(), reason="needs the whole source tree")
def test_links_lead_somewhere():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r'(?:\]\(|src=")(?!http)([^\s)"]+)[)"]', page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
