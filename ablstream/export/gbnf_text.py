"""Words, placeholders and patterns of digits, as GBNF writes them."""

import re

MASKED = {
    "<number>": '"+"? "("? [0-9] ([0-9() .-]{0,22} [0-9])?',
    "<email>": '[a-zA-Z0-9._+-]{1,64} "@" [a-zA-Z0-9.-]{1,64} "." [a-zA-Z]{2,24}',
    "<url>": '("http" "s"? "://" | "www.") [!-~]{1,200}',
}
MASKED_RULES = [f"masked-{name[1:-1]} ::= {body}" for name, body in MASKED.items()]
_PLACEHOLDER = re.compile(f"({'|'.join(MASKED)})")


def literal(text: str) -> str:
    return " ".join(
        f"masked-{piece[1:-1]}"
        if piece in MASKED
        else '"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"'
        for piece in _PLACEHOLDER.split(text)
        if piece
    )


def capital_or_not(word: str) -> str:
    first, capital = word[0], word[0].upper()
    if first == capital or len(capital) > 1:
        return literal(word)
    return f"[{first}{capital}] {literal(word[1:])}".rstrip()


def pattern_rule(pattern: str) -> str:
    """In a class's pattern, 9 stands for any digit and A for any letter."""
    return " ".join({"9": "[0-9]", "A": "[a-zA-Z]"}.get(sign) or literal(sign) for sign in pattern)


def is_word(member: str) -> bool:
    return " " not in member and member not in MASKED
