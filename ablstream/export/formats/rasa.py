"""Rasa training data: annotated examples of each intent, and a lookup table for each slot.

Members of a class are not synonyms ("turn on", "turn off"), so only catalogues give those.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress

import numpy as np
import regex

from ablstream.arrays import Bools, tally
from ablstream.export.content.rules import nothing_to_export
from ablstream.export.report import Report, counted
from ablstream.export.words.lists import INEXPRESSIBLE, LeftOutError, Speller, affix_splitter
from ablstream.export.words.names import rasa_intent
from ablstream.export.words.spacing import Spacing
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.generate import Speaker
from ablstream.grammar.intents.merged import MergedIntent, merged_intents
from ablstream.grammar.model import Grammar, entity_of
from ablstream.grammar.rules.rule import Example, Rule
from ablstream.grammar.sequences.ngrams import Ngrams
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.values.model import NO_VALUES
from ablstream.learn.answers import Row, Span
from ablstream.teach.rasa import write_rasa
from ablstream.text.masking import UNSPACED
from ablstream.text.phrase_table import ABSENT

_EXAMPLES = 5_000  # drawn from the rules, by their traffic
_FEWEST_DRAWS, _MOST_DRAWS = 12, 100  # from one rule; some come out the same
_SAID_A_DRAW = 4
_LEAST_LIFT = 0.2  # a drawn word's chance after the two before, over its chance anywhere
# Brackets annotate entities, and Rasa decodes escapes in a file that is all ASCII.
_SYNTAX = re.compile(r"[\[\]\\]")
# A model learns a masked detail's shape from these, which belong to nobody.
_STAND_INS = {
    "<number>": "0000000000",
    "<email>": "name@host.invalid",
    "<url>": "https://host.invalid/page",
}
_SHAPES = str.maketrans({"9": r"\d", "A": r"[^\W\d_]"})
_PLACEHOLDER = re.compile("|".join(_STAND_INS))
_BOUNDED = re.compile(r"\w(.*\w)?")  # Rasa looks for a lookup value between word boundaries
_TOKENS = re.compile(r"(?:[^\w\s]*\d|[\w#@&])(?:.*[\w#@&])?")  # what Rasa's tokenizer keeps
_BEFORE_TOKEN = re.compile(r"(?:^|\s)[^\w#@&]*$|\D['\u2019]$")
_AFTER_TOKEN = re.compile(r"[^\w#@&]*(?:\s|$)|(?<=\D)['\u2019]\D")
_UNSPACED = regex.compile(UNSPACED, regex.V1)

Labelled = dict[str, tuple[str, list[Span]]]  # by text: its intent, and its slots in characters
Lookups = dict[tuple[str, str], dict[str, int]]  # by kind and entity


def write(snapshot: Snapshot, templates: int | None = None) -> tuple[bytes, Report]:
    grammar, spacing = snapshot.grammar, Spacing(snapshot.tokenizer)
    speaker, split = Speaker(grammar, 0), affix_splitter(snapshot)
    intents = _intents(grammar, templates)
    # Once someone has taught, they have said which slots matter.
    taught = snapshot.tagger or any(intent.taught for intent in grammar.intents.values())
    entities = {
        key: entry.name or key
        for key, entry in (grammar.classes | grammar.slots).items()
        if entry.name or (entry.slot and not taught)
    }

    def spell(words: list[str]) -> str:
        if _SYNTAX.search(text := spacing.join(words)):
            raise LeftOutError(INEXPRESSIBLE)
        return _PLACEHOLDER.sub(lambda match: _STAND_INS[match[0]], text)

    def spans(example: Example) -> Iterator[Span]:
        words = example.phrase.split(" ")
        for start, end, key in example.slots:
            if key in entities:
                stop, text = len(spell(words[:end])), spell(words[start:end])
                lead, trail = _cuts(*split(entities[key], text))
                yield stop - len(text) + lead, stop - trail, entities[key]

    rows: Labelled = {}  # Rasa warns of a text that has two intents
    total = sum(rule.uses for intent in intents for rule in intent.rules) or 1
    drawn = [
        (intent.label, speaker.say(ways))
        for intent in intents
        for rule in intent.rules
        if (ways := speaker.ways(rule))
        for _ in range(_draws(intent, rule, total))
    ]
    if drawn:
        phrases = [example.phrase for _, example in drawn]
        drawn = list(compress(drawn, _fluent(phrases, snapshot.sequences.ngrams)))
    said = ((i.label, example) for i in intents for example in (*i.taught, *i.public))
    speller = Speller(spell)
    for name, example in chain(said, drawn):
        if (text := speller.attempt(example.phrase)) and text not in rows:
            rows[text] = name, list(spans(example))
    lookups, left_out = _lookups(snapshot, entities, speller), speller.left_out()
    if not rows:
        raise nothing_to_export(snapshot, left_out)

    written = {name for name, _ in rows.values()}
    if len(written) < len(intents):
        left_out += (f"{counted(len(intents) - len(written), 'intent')} with no public wording",)
    holds = f"{counted(len(rows), 'example')} of {counted(len(written), 'intent')}"
    if slashed := sum("/" in name for name in written):
        holds += (
            f", {slashed:,} with a slash, which makes a retrieval intent (all but the last are _)"
        )
    values = (value for (kind, _), own in lookups.items() if kind == "lookup" for value in own)
    if signed := [v for v in values if not _BOUNDED.fullmatch(v) or _UNSPACED.search(v)]:
        holds += f", and {counted(len(signed), 'lookup value')} that cannot match, as {signed[0]!r}"
    share = sum(i.uses for i in intents if i.label in written) / max(snapshot.sentences, 1)
    content = write_rasa(_trainable(rows)) + "".join(_tables(lookups))
    return content.encode(), Report(holds, min(share, 1.0), left_out)


def write_labelled(utterances: Iterable[tuple[str, Analysis]]) -> str:
    """The caller's own texts under the intents and slots that they parse to."""
    rows: Labelled = {}
    for text, found in utterances:
        if found.intent:
            taught = found.intent.name or any(slot.name for slot in found.slots)
            slots = (slot for slot in found.slots if slot.name or not taught)
            spans = [(slot.start, slot.end, slot.name or slot.class_id) for slot in slots]
            rows[text] = found.intent.name or found.intent.id, spans
    return write_rasa(_trainable(rows))


def _intents(grammar: Grammar, limit: int | None) -> list[MergedIntent]:
    """With a `limit`, those that have one of the commonest rules, and with only those rules."""
    intents = merged_intents(grammar)
    ranked = sorted((rule for intent in intents for rule in intent.rules), key=lambda r: -r.uses)
    best = set(map(id, ranked[:limit]))
    cut = (replace(i, rules=tuple(rule for rule in i.rules if id(rule) in best)) for i in intents)
    return [intent for intent in cut if intent.rules or not limit]


def _draws(intent: MergedIntent, rule: Rule, total: int) -> int:
    """What people said trains a better model than what is drawn, so it must not be swamped."""
    said = len(intent.taught) + len(intent.public)
    if said > _FEWEST_DRAWS:
        return -(-said * rule.uses // (_SAID_A_DRAW * max(intent.uses, 1)))
    return min(max(_EXAMPLES * rule.uses // total, _FEWEST_DRAWS), _MOST_DRAWS)


def _fluent(phrases: list[str], ngrams: Ngrams) -> Bools:
    """A slot's values are drawn blindly, so some do not go with their neighbours."""
    words = ngrams.number([word for phrase in phrases for word in (*phrase.split(" "), "")])
    owners = np.repeat(np.arange(len(phrases)), [phrase.count(" ") + 2 for phrase in phrases])
    pairs = ngrams.table.extend(np.roll(words, 2), np.roll(words, 1))
    triples = ngrams.table.extend(pairs, words)
    chances = ngrams.bigram_chances(np.roll(words, 1), words)
    chances *= np.where(pairs == ABSENT, 1, ngrams.backoffs[pairs])
    lifts = np.where(triples == ABSENT, chances, ngrams.chances[triples]) / ngrams.chances[words]
    return tally(owners[lifts < _LEAST_LIFT], None, len(phrases)) == 0


def _row(text: str, intent: str, spans: list[Span], spaced: bool) -> Row:
    """Rasa drops an entity that begins or ends inside a token, so a space is put there."""
    written, slots, done = "", [], 0
    for start, end, name in spans:
        value = _TOKENS.search(text, start, end)
        # The tokenizer for spaced text drops a word of Chinese or Japanese, as if it were an emoji.
        if value and not (spaced and _UNSPACED.search(value[0])):
            written += text[done : value.start()]
            written += " " * (spaced and not _BEFORE_TOKEN.search(written))
            slots.append({"start": len(written), "end": len(written + value[0]), "name": name})
            done = value.end()
            written += value[0] + " " * (spaced and not _AFTER_TOKEN.match(text, done))
    return {"text": written + text[done:], "intent": rasa_intent(intent), "slots": slots}


def _trainable(given: Labelled) -> list[Row]:
    """Rasa needs two examples of each intent and entity. The second may differ only in a mark."""
    # A language without spaces needs a tokenizer with a dictionary, and stays as it is typed.
    spaced = 2 * sum(bool(_UNSPACED.search(text)) for text in given) <= len(given)
    rows = [_row(text, *label, spaced) for text, label in given.items()]
    labels = [[(row["intent"],), *(slot["name"] for slot in row["slots"])] for row in rows]
    counts = Counter(chain.from_iterable(labels))
    lone = (
        row for row, own in zip(rows, labels, strict=True) if min(map(counts.__getitem__, own)) < 2
    )
    return [*rows, *(row | {"text": f"{row['text']}."} for row in lone)]


def _cuts(prefix: str, value: str, suffix: str) -> tuple[int, int]:
    """Rasa splits a word only at an apostrophe. Any other affix is taken off by a synonym."""
    return len(prefix) * prefix.endswith("'"), len(suffix) * suffix.startswith("'")


def _lookups(snapshot: Snapshot, entities: dict[str, str], speller: Speller) -> Lookups:
    values, split = snapshot.values or NO_VALUES, affix_splitter(snapshot)
    blocks: Lookups = defaultdict(dict)
    for key, name in entities.items():
        source, entity = snapshot.grammar.values_of(key), entity_of(name) or name
        for text in speller.entry(name, source).members:
            lead, trail = _cuts(*(parts := split(name, text)))
            if (text := text[lead : len(text) - trail]) not in _STAND_INS.values():
                blocks["lookup", entity][text] = 1
            if text != parts[1]:
                blocks["synonym", parts[1]][text] = 1
        shapes = (re.escape(pattern).translate(_SHAPES) for pattern in source.patterns)
        blocks["regex", entity] |= {rf"(?<!\w){shape}(?!\w)": 1 for shape in shapes}
    for slot in values.slots:
        for way, value in speller.catalogue(values, slot).items():
            blocks["lookup", entity_of(slot) or slot][way] = 1
            if value not in (None, way):
                blocks["synonym", str(value)][way] = 1
    return blocks


def _tables(lookups: Lookups) -> Iterator[str]:
    for (kind, entity), values in lookups.items():
        if values:
            yield f"- {kind}: {json.dumps(entity, ensure_ascii=False)}\n  examples: |\n"
            yield from (f"    - {value}\n" for value in values)
