"""Words in hassil's template syntax, so that they match as people type them."""

import re
from collections import Counter
from string import ascii_lowercase
from typing import Any

import regex

from ablstream.export.words.lists import INEXPRESSIBLE, Entry, LeftOutError
from ablstream.text.masking import UNSPACED

PREFIX = "abl_"  # Home Assistant merges lists and rules by name, and has many of its own
MASKED_RULES = {
    f"{PREFIX}digit": "(0|1|2|3|4|5|6|7|8|9)",
    f"{PREFIX}letter": f"({'|'.join(ascii_lowercase)})",
    f"{PREFIX}digits": f"<{PREFIX}digit>[[\\)][( |-|.|/)][\\(]<{PREFIX}digits>]",
    f"{PREFIX}number": f"[+][\\(]<{PREFIX}digits>",
    f"{PREFIX}email": f"{{{PREFIX}words:user}}@{{{PREFIX}words:domain}}",
    f"{PREFIX}url": f"(http[s][:]//|www.){{{PREFIX}words:address}}",  # hassil drops the colon
}
_SHAPES = str.maketrans({"9": f"<{PREFIX}digit>", "A": f"<{PREFIX}letter>"})
_PLACEHOLDER = re.compile("<(number|email|url)>")
_ADDRESS = re.compile("<(email|url)>")
_SYNTAX = re.compile(r"[(){}<>\[\]|@]")  # makes hassil read a list value as a template
_ESCAPED = re.compile(r"[(){}<>\[\]|;\\]")
_MARKS = ".。,，?¿？؟!¡！;；:：…—–―"
# hassil drops this from what it hears and from plain values, but not from templates.
_LOOSE_PUNCTUATION = re.compile(
    rf"(?!(?<=\w\.\w)\.)(?:(?<![\w{_MARKS}])[{_MARKS}]+|[{_MARKS}]+(?![\w{_MARKS}]))"
)
_UNSPACED = regex.compile(UNSPACED, regex.V1)
_CJK = "[一-鿿㐀-䶿぀-ヿ]"  # hassil itself can ignore the spaces between two of these
_UNSPACED_LANGUAGES = ("zh", "yue", "ja")
_NUMBER = re.compile(r"(?<!\S)[0-9]+(?!\S)")
_IGNORED_SPACE = re.compile(f"(?<={_CJK}) (?={_CJK})")
_INITIALS = re.compile(r"(?<=\w\.[^\W\d])\.?(?= |$)")  # hassil keeps the last period of U.S.A.
_SIGN = r"[\p{Sm}\p{Sc}%°*/]"
# Where some people type a space and others do not.
_OPTIONAL_SPACE = regex.compile(
    rf"(?<=\d) ?(?={_SIGN})|(?<={_SIGN}) ?(?=\d)|(?<=°) ?(?=\w)|(?<=\d) (?=- )|(?<=\d -) "
    rf"|(?!(?<={_CJK}) ?{_CJK})"
    rf"(?:(?<={UNSPACED}\p{{M}}*) ?(?=[^\p{{M}} ])|(?<=\S) ?(?={UNSPACED})(?!\p{{M}}))",
    regex.V1,
)


class HassilText:
    """`phrases` are all that the file will hold."""

    def __init__(self, phrases: list[str], language: str) -> None:
        everything = " ".join(phrases)
        tag = language.split("-")[0].lower()
        # The setting holds for all of Home Assistant, and breaks the commands of other languages.
        self.ignores_spaces = tag in _UNSPACED_LANGUAGES and bool(re.search(_CJK, everything))
        self.masks = False  # whether a template refers to MASKED_RULES
        self._tight = not everything.isascii() and bool(_UNSPACED.search(everything))
        self._german = tag == "de"
        self._values: dict[Entry, tuple[list[Any], list[str]]] = {}
        self.gap = "[ ]" if self._tight else " "

    def sentence(self, parts: list[tuple[list[str], bool]]) -> str:
        """From each part's choices, and whether it is optional."""
        pieces = []
        for number, (choices, optional) in enumerate(parts):
            text = f"({'|'.join(choices)})" if len(choices) > 1 else choices[0]
            if self._tight:  # a gap outside the brackets would double the ways to match
                text = self.gap * bool(number) + text
            elif optional:
                text = "|".join(choices)
            pieces.append(f"[{text}]" if optional else text)
        return ("" if self._tight else " ").join(pieces)

    def template(self, text: str) -> str:
        if text.isascii() and text.replace(" ", "").isalpha() and not self._german:
            return text
        text = " ".join(_LOOSE_PUNCTUATION.sub("", text).split())
        text = _IGNORED_SPACE.sub("", text) if self.ignores_spaces else text
        pieces = _PLACEHOLDER.split(text)
        self.masks |= len(pieces) > 1
        return "".join(
            f"<{PREFIX}{piece}>" if number % 2 else self._literal(piece)
            for number, piece in enumerate(pieces)
        )

    def values(self, entry: Entry) -> tuple[list[Any], list[str]]:
        """Those of a list, and templates for the members whose wildcards a list cannot hold."""
        if entry not in self._values:
            values = [
                self._value(text, entry.meanings.get(text))
                for text in entry.members
                if not _ADDRESS.search(text)
            ]
            # Where values differ only in a number, any number will do.
            shapes = Counter(
                _NUMBER.sub("<number>", text)
                for text in entry.members
                if text not in entry.meanings
            )
            values += [
                self._value(s) for s, n in shapes.items() if n > 1 and not _ADDRESS.search(s)
            ]
            for pattern in entry.source.patterns:
                self.masks = True
                values.append({"in": self.template(pattern).translate(_SHAPES)})
            self._values[entry] = (
                values,
                list(map(self.template, filter(_ADDRESS.search, entry.members))),
            )
        return self._values[entry]

    def _value(self, text: str, meaning: str | None = None) -> Any:
        template = self.template(text)
        if _PLACEHOLDER.search(text):
            return {"in": template}
        return list_value(template, meaning or text)

    def _literal(self, text: str) -> str:
        pieces = (_ESCAPED.sub(r"\\\g<0>", piece) for piece in _OPTIONAL_SPACE.split(text))
        written = _INITIALS.sub("[.]", re.sub(r"(\[ \])+", "[ ]", "[ ]".join(pieces)))
        written = re.sub(r"-(?=\d)", "(-|\u2212)", written)  # the tokenizer reads both as one
        # hassil folds case, but does not take ss for ß.
        return re.sub("ss|ß", "(ss|ß)", written) if self._german else written.replace("ß", "(ß|ss)")


def list_value(template: str, text: str) -> Any:
    """hassil reads escapes in a value only if it looks like a template."""
    if template == text and not _SYNTAX.search(text):
        return text
    return {"in": template if _SYNTAX.search(template) else f"({template})", "out": text}


def whole_words(value: Any) -> dict[str, str]:
    """With the space that follows it. hassil adds one to the end of what it hears."""
    if isinstance(value, str):
        return {"in": f"{value} ", "out": value}
    return value | {"in": f"({value['in']} )"}


def matchable(text: str) -> str:
    if not _LOOSE_PUNCTUATION.sub("", text).strip():
        raise LeftOutError(INEXPRESSIBLE)
    return text
