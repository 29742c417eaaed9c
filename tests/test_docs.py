"""The docs cannot drift: their examples run, their links lead somewhere, and the reference is the help."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT

from lexspace import limits
from lexspace.commands.table import COMMANDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"
COMMON = {"help", "index", "format"}


def reference():
    lines = [
        "# Commands",
        "",
        "Options go after the command. All but `random-indexing` take `--index PATH` and `--format table|json|csv`.",
    ]
    for name, command in COMMANDS.items():
        lines += ["", f"## {name}", "", command.description]
        actions = [action for action in command.parser(name)._actions if action.dest not in COMMON]
        lines += ["", "| | |", "|---|---|"] if actions else []
        for action in sorted(actions, key=lambda action: bool(action.option_strings)):
            value = (
                "\\|".join(action.choices)
                if action.choices
                else (action.metavar or "") + "..." * (action.nargs in ("*", "+"))
            )
            lines.append(f"| `{' '.join([', '.join(action.option_strings), value]).strip()}` | {action.help} |")
    return "\n".join(lines) + "\n"


def test_the_reference_is_current():
    assert REFERENCE.read_text() == reference(), "run: python tests/test_docs.py"


def examples(page):
    """Blocks marked `sh` or `python`, but for the lines that install, which CI runs."""
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL)
    return [(language, code) for language, code in blocks if "pytest" not in code]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = {**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    for language, code in examples(page):
        command = (
            [sys.executable, "-c", code]
            if language == "python"
            else ["sh", "-ec", re.sub(r"python3 -m venv .*? install .*? && ", "", code)]
        )
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 and done.stdout, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-").replace("`", "") for heading in headings]


def test_the_stated_limits_are_the_real_ones():
    stated = (ROOT / "docs" / "limits.md").read_text()
    for name in (
        "TOKEN_CHARACTERS",
        "RECORD_CHARACTERS",
        "SENTENCE_CHARACTERS",
        "DENSE_DIMENSIONS",
        "SQL_ROWS",
        "HTTP_BODY_BYTES",
    ):
        assert f" {getattr(limits, name):,}" in stated


if __name__ == "__main__":
    REFERENCE.write_text(reference())
