"""A CDT project's `space.txt`."""

import re
from pathlib import Path
from typing import NamedTuple

from lexspace.errors import InputError
from lexspace.text import source

_SETTING = re.compile(r'\b(\w{1,40})\s*=\s*"([^"]*)"')


class Project(NamedTuple):
    """Modes are in the order of their indexes, each with its labels."""

    modes: dict[str, list[str]]
    dimensions: int
    stoplist: Path | None


def _whole_number(text: str | None, what: str) -> int:
    if text is None or not re.fullmatch(r"[0-9]{1,9}", text.strip()):
        raise InputError(f"{what} is missing or not a whole number")
    return int(text)


def read_project(path: source.FilePath) -> Project:
    settings: dict[str, str] = {}
    modes: list[tuple[int, str, list[str]]] = []
    section = ""
    lines = source.read_lines(path)
    with source.naming(path):
        for line in filter(None, map(str.strip, lines)):
            if line.startswith("<mode "):
                attributes = dict(_SETTING.findall(line))
                index = _whole_number(attributes.get("index"), "a mode's index")
                modes.append((index, attributes.get("name") or f"mode{index}", []))
            elif line.startswith("<"):
                section = line
            elif section == "<hyperparameters>":
                settings.update(_SETTING.findall(line))
            elif section == "<deprelations>" and modes:
                modes[-1][2].append(line)
        named = {name: labels for _, name, labels in sorted(modes)}
        if not modes or len(named) != len(modes) or not all(named.values()):
            raise InputError("needs one or more <mode>s, each with its own name and some <deprelations>")
        if "order" in settings and _whole_number(settings["order"], "order") != len(modes):
            raise InputError(f"gives order {settings['order']}, but has {len(modes)} modes")
        stoplist = Path(path).parent / settings["stoplistfile"] if settings.get("stoplistfile") else None
        return Project(named, _whole_number(settings.get("dimensionality"), "dimensionality"), stoplist)
