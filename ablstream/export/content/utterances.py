"""Utterances drawn at random from a snapshot."""

import random

from ablstream.errors import SnapshotError
from ablstream.export.content.graph import Graph
from ablstream.grammar.generate import Choice, Speaker, Ways
from ablstream.grammar.intents.merged import PRIVATE_ANSWERS, lacks_public_answers, wanted_intents
from ablstream.grammar.rules.rule import Slot
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.tokenizer import join_words


def draw_utterances(snapshot: Snapshot, count: int, seed: int, graph: bool = False) -> list[str]:
    """From the rules. The graph, which also stands in for them, is more varied and less fluent."""
    grammar, rng = snapshot.grammar, random.Random(seed)
    speaker = Speaker(grammar, seed)
    rules = [] if graph else [rule for topic in wanted_intents(grammar) for rule in topic.rules]
    usable = [(ways, max(rule.uses, 1)) for rule in rules if (ways := speaker.ways(rule))]
    if not usable and (ways := _ways_of_graph(snapshot)):
        usable = [(ways, 1)]
    if not count:
        return []
    if not usable:
        advice = PRIVATE_ANSWERS if lacks_public_answers(grammar) else "Learn from more text."
        raise SnapshotError(f"The grammar has no utterance made of public phrases yet. {advice}")
    choice = Choice(usable)
    return [join_words(speaker.say(choice.draw(rng)).phrase.split(" ")) for _ in range(count)]


def _ways_of_graph(snapshot: Snapshot) -> Ways:
    listed = {label: 1.0 for label, entry in snapshot.grammar.classes.items() if entry.members}
    arcs = Graph.of(snapshot).reading(listed).arcs()
    return {
        state: Choice(((target, [Slot(label)]), weight) for label, target, weight in row)
        for state, row in arcs.items()
    }
