"""Give a grammar's intents their rules and examples."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ablstream.arrays import Int32s, tally
from ablstream.grammar.hashing import hash_whole
from ablstream.grammar.model import Grammar
from ablstream.grammar.slots.tagger import Tagger
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.memo import NOTHING, Memo, Reading
from ablstream.learn.rules.alignment import align
from ablstream.learn.rules.corpus import Corpus
from ablstream.learn.rules.description import choose_examples, describe_rules
from ablstream.learn.rules.editing import Draft, Learned
from ablstream.learn.rules.fillers import find_fillers
from ablstream.learn.rules.matching import match_rules, without_strays
from ablstream.learn.rules.table import tabulate
from ablstream.learn.rules.tokens import Tokens
from ablstream.learn.rules.tuning import DRIFT
from ablstream.learn.rules.wording import with_text
from ablstream.learn.threads import side_by_side, together


def with_rules(
    grammar: Grammar,
    pool: Pool,
    intent_of: Int32s,
    memo: Memo,
    tagger: Tagger | None = None,
    blocks: Sequence[str] = (),
) -> Grammar:
    """`intent_of` indexes `grammar.intents`, for each of the sample's utterances.

    An intent is aligned again only if its utterances have drifted, or after an edit or an answer.
    Most edits are first carried into the rules as they are, which is quicker.
    """
    names = [intent.name for intent in grammar.intents.values()]
    pooled = [name and names.index(name) for name in names]
    inputs = pool.answers, list(grammar.intents), pooled, intent_of.tobytes()
    learned: Learned | None = memo.find("rules", inputs)
    if not (learned and learned.leads_to(grammar, blocks)):
        corpus = Corpus.gather(pool, intent_of, names, blocks)
        learned = _learn(Tokens.read(corpus, grammar, tagger), grammar, blocks, memo)
        memo.keep("rules", inputs, learned)
    return learned.edited(grammar, blocks)


def _learn(tokens: Tokens, grammar: Grammar, blocks: Sequence[str], memo: Memo) -> Learned:
    answers = tokens.corpus.answers
    whole, *readings = _readings(tokens.corpus, len(grammar.intents))
    own = dict(list(zip(tokens.keys, tokens.lists, strict=True))[len(grammar.classes) : -1])
    roles = {key: entry.name for key, entry in own.items() if entry.name}
    names = {intent.name for intent in grammar.intents.values()}
    # Each answer changes the tagger a little, and so the tokens of every intent.
    tagging = memo.get("answers", None, object, NOTHING._replace(traffic=len(answers)))
    shared = grammar.classes, tuple(blocks), roles, names, tagging
    # A rule may owe a phrase to any answer, so none outlasts a change or a withdrawal.
    before, basis = memo.find("basis", shared, NOTHING) or ((), object())
    basis = basis if answers[: len(before)] == before else object()
    memo.keep("basis", shared, (answers, basis), NOTHING)

    find = partial(side_by_side, partial(find_fillers, tokens), (False, True))
    openings, closings = memo.get("fillers", basis, find, whole)
    grammar = replace(grammar, slots=own, openings=openings, closings=closings)
    taught = Counter(answer.intent for answer in answers if answer.intent)
    steps = [
        (("rules", label), (basis, intent.name, taught[intent.name or ""]), reading)
        for (label, intent), reading in zip(grammar.intents.items(), readings, strict=True)
    ]
    drafts: list[Draft] = [memo.find(*step) for step in steps]
    keys = set(tokens.keys)
    due = [n for n, draft in enumerate(drafts) if not (draft and draft.slots <= keys)]
    for n, draft in zip(due, _align(tokens, grammar, due) if due else (), strict=True):
        drafts[n] = draft
        memo.keep(*steps[n][:2], draft, readings[n])
    # The pattern of a code is public only if a rule has it.
    said = set().union(*(draft.slots for draft in drafts))
    slots = {key: entry for key, entry in own.items() if entry.name or key in said}
    traffic = [reading.traffic for reading in readings]
    return Learned(replace(grammar, slots=slots), frozenset(blocks), drafts, traffic)


def _readings(corpus: Corpus, size: int) -> list[Reading]:
    """Of all the sentences, and then of each intent's."""
    hashes = hash_whole(corpus.sentences)
    order = np.lexsort((hashes, corpus.intents))
    parts = np.split(hashes[order], np.searchsorted(corpus.intents[order], np.arange(size)))
    traffic = tally(corpus.intents + 1, corpus.traffic, size + 1).tolist()
    own = map(partial(Reading, tolerance=DRIFT), parts[1:], traffic[1:])
    return [Reading(np.sort(hashes), sum(traffic)), *own]


def _align(whole: Tokens, grammar: Grammar, due: list[int]) -> Iterator[Draft]:
    """The drafts of these intents. Only the search for strays reads the others' utterances."""
    intents, spans, keys = whole.corpus.intents, whole.spans, whole.keys
    corpus = replace(whole.corpus, intents=np.where(np.isin(intents, due), intents, -1))
    tokens = replace(whole, corpus=corpus)
    used = {n: tokens.lists[n] for n in np.unique(spans.labels).tolist()}
    lists = {n: [*entry.members, *entry.patterns] for n, entry in used.items()}
    lists |= {len(keys): list(grammar.openings), len(keys) + 1: list(grammar.closings)}
    values, aligned = together(lambda: corpus.find(lists).sorted(), partial(align, tokens))
    table = without_strays(whole, values, tabulate(tokens, aligned))
    rules = describe_rules(tokens, aligned, table, match_rules(tokens, values, table, None))
    examples = choose_examples(tokens)
    traffic = tally(intents + 1, corpus.traffic, len(corpus.named))[1:]
    return (Draft(with_text(grammar, rules[n]), examples[n], traffic[n]) for n in due)
