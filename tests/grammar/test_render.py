"""Rules as people read them."""

import pytest

from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.rules.render import render_parts
from ablstream.grammar.rules.rule import Part


@pytest.mark.parametrize(
    ("choices", "skipped", "text"),
    [
        (["play jazz", "play pop"], 0, "play (jazz | pop)"),
        (["turn on the", "turn off the", "turn"], 0, "turn [(on | off) the]"),
        (["set an", "set"], 1, "[set [an]]"),
        (["a", "me a"], 1, "[a | me a]"),
        (["to to", "to"], 0, "to [to]"),
        (["order {x1}", "parcel {x1}"], 0, "(order | parcel) {x1: AA99}"),
    ],
)
def test_what_the_choices_share_is_written_once(choices, skipped, text):
    codes = PhraseClass({}, True, True, 9, patterns=("AA99",))
    grammar = Grammar({"x1": codes})
    assert render_parts(grammar, [Part(dict.fromkeys(choices, 1), skipped)], {}) == text


@pytest.mark.parametrize(("unknown", "shown"), [(2, "rome, …"), (90, "…")])
def test_a_slot_of_mostly_rare_phrases_shows_no_member(unknown, shown):
    grammar = Grammar({"x1": PhraseClass({"oslo": 5, "rome": 3}, True, True, unknown)})
    assert render_parts(grammar, [Part({"{x1}": 1})], {"x1": ["rome"]}) == f"{{x1: {shown}}}"
