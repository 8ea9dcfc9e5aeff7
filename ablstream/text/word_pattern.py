"""What the `unicode` tokenizer takes for a word."""

import re

from ablstream.text.masking import EMAIL, LETTER, NUMBER, PLACEHOLDER_OF, UNSPACED, URL

_INNER = rf"[{LETTER}_\u00ad\u200c\u200d\u2060]"
_MINUS = r"\-\u2010-\u2013\u2212－"
_UNIT = r"[\p{Sc}%‰°′″℃℉％]"
_JOINER = (
    r"(?:['’‘ʼ&.\-\u2010\u2011]|(?<=\d)[:,/\u2012\u2013~](?=\d)|(?<=\d)°"
    rf"|(?:[=<>]=?|[+*^×÷\u2212])[{_MINUS}]?(?=\d))"
)
# A sign belongs to the number after it, unless it closes or joins something that came before.
_SIGN = rf"(?<![{LETTER}{NUMBER}{_MINUS}+)%°.])(?:[<>]=?|[{_MINUS}+±~#%])(?=\p{{Sc}}?\.?\d)"
_POINT = rf"(?<![[{LETTER}\p{{P}}]--[{_MINUS}(]])\.(?=\d)"
_LEAD = rf"(?:{_SIGN})?(?:\p{{Sc}}(?:[{_MINUS}](?=\d))?|°)?(?:{_POINT})?"
_TAIL = rf"(?:(?:\+\+|[+#%]|(?<=\d){_UNIT})(?![{LETTER}{NUMBER}]))?"
_SPACED = rf"[^\s\x1c-\x1f{UNSPACED}]"

UNICODE_WORD = (
    r"\x1b\[[0-9;]*+[A-Za-z](*SKIP)(*FAIL)"  # a terminal's colour code, as logs have them
    rf"|{_LEAD}(?!\p{{M}}){LETTER}{_INNER}*+(?:{_JOINER}{LETTER}{_INNER}*+)*+{_TAIL}"
    rf"|{UNSPACED}\p{{M}}*+"
    rf"|{EMAIL}+|{URL}+|{NUMBER}+|{'|'.join(PLACEHOLDER_OF.values())}"
    r"|(?=\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f)\X"
    # ASCII's symbols are also punctuation and markup, so they count only when they stand alone.
    rf"|{_UNIT}|[\p{{Sm}}--[\x00-\x7f～｜]]|(?<!{_SPACED})(?:[<>!]=|[+=<>^&@])(?!{_SPACED})"
)

# Between two numbers these are operators, and are rewritten as the symbols that always are.
_AS_SYMBOL = {"-": "\u2212", "\u2013": "\u2212", "/": "\u2215", "*": "\u2217"}
_OPERATOR = re.compile(
    r"(?<=\d)([^\s\d]{0,4}?\s{0,3})([-\u2013/*])(?=\s{1,3}[^\s\w]{0,2}\d|\()|(?<=\d )([/*])(?=\d)"
)
AS_TYPED = str.maketrans("’‘ʼ“”\u2010\u2011\u2012\u2013\u2212－\u2215\u2217", "'''\"\"------/*")


def mark_operators(text: str) -> str:
    """The one thing that the pattern cannot tell from a single run of non-spaces."""
    if not any(map(text.__contains__, _AS_SYMBOL)):
        return text
    return _OPERATOR.sub(lambda found: (found[1] or "") + _AS_SYMBOL[found[2] or found[3]], text)
