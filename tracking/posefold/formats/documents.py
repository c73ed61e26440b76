"""TOML, JSON, XML and YAML, within limits. Call these within `parsing`.

A few kilobytes of nesting or of references can cost their parsers minutes or gigabytes, so the text is checked first.
"""

import json
import re
import tomllib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from posefold.errors import InputError

MOST_ITEMS = 250_000
_MOST_SLOW_ITEMS = 100_000  # of TOML and YAML, whose parsers are slow
_DEEPEST = 20
# In each of these formats, every value, key, list and element needs one of these.
_PUNCTUATION = (",", "=", "[", "{", "<", ":", "- ", "? ", "\n")
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:\.{_KEY_PART}){{{_DEEPEST}}}")
_LONG_WORD = re.compile(r"\b\w{1000}")


def count_items(text: str) -> int:
    """At least as many as the values in it, without parsing it."""
    return sum(map(text.count, _PUNCTUATION))


def check_items(path: Path, count: int, most: int = MOST_ITEMS) -> None:
    if count > most:
        raise InputError(f"{path}: is over the limit of {most:,} items for its kind. Remove what is not needed.")


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise _too_deep(path)
    check_items(path, count_items(text) + text.count("."), _MOST_SLOW_ITEMS)  # each dot of a key makes a table
    if _LONG_WORD.search(text):
        raise ValueError("it has a word or a number of 1,000 characters or more")
    return tomllib.loads(text)


def parse_json(path: Path, text: str, most_items: int = MOST_ITEMS) -> Any:
    check_items(path, count_items(text), most_items)
    return json.loads(text)


def parse_xml(path: Path, text: str) -> ElementTree.Element:
    """The text is decoded already, so the encoding that it declares is passed over."""
    check_items(path, count_items(text))
    if "<!ENTITY" in text or "<!ATTLIST" in text:
        raise InputError(f"{path}: declares XML entities or attributes, which are not read. Write their values out.")
    return ElementTree.fromstring(re.sub(r"\A\s*(<\?xml.*?\?>)?", "", text))


def parse_yaml(path: Path, text: str) -> Any:
    """Dictionaries and lists of strings: tags and directives are passed over."""
    import yaml  # slow to import

    text = re.sub(r"(?m)^%.*", "", text)  # OpenCV's spelling of its version is not YAML
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for count, event in enumerate(yaml.parse(text, loader)):
            check_items(path, count, _MOST_SLOW_ITEMS)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST:
                raise _too_deep(path)
            if isinstance(event, yaml.AliasEvent):
                raise InputError(f"{path}: has YAML aliases, which are not read. Write their values out.")
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        # The scanner reads ahead of the events, and may meet its own limit first.
        raise (_too_deep(path) if "nesting depth" in str(error) else ValueError(str(error))) from error


def _too_deep(path: Path) -> InputError:
    return InputError(f"{path}: is nested over the limit of {_DEEPEST} levels. Check that it is the right file.")
