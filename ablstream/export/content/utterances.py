"""Utterances drawn at random from a snapshot."""

import random

from ablstream.errors import SnapshotError
from ablstream.export.content.graph import Graph
from ablstream.grammar.generate import Choice, Speaker, member_choices
from ablstream.grammar.intents.merged import PRIVATE_ANSWERS, lacks_public_answers, wanted_intents
from ablstream.grammar.model import Grammar
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.tokenizer import join_words


def draw_utterances(snapshot: Snapshot, count: int, seed: int, graph: bool = False) -> list[str]:
    """From the rules. The graph, which also stands in for them, is more varied and less fluent."""
    drawn = [] if graph else _from_rules(snapshot.grammar, count, seed)
    if not (drawn := drawn or _from_graph(snapshot, count, seed)) and count:
        private = lacks_public_answers(snapshot.grammar)
        advice = PRIVATE_ANSWERS if private else "Learn from more text."
        raise SnapshotError(f"The grammar has no utterance made of public phrases yet. {advice}")
    return [join_words(phrase.split(" ")) for phrase in drawn]


def _from_rules(grammar: Grammar, count: int, seed: int) -> list[str]:
    speaker, rng = Speaker(grammar, seed), random.Random(seed)
    rules = [rule for topic in wanted_intents(grammar) for rule in topic.rules]
    if not (usable := [(ways, max(r.uses, 1)) for r in rules if (ways := speaker.ways(r))]):
        return []
    choice = Choice(usable)
    return [speaker.say(choice.draw(rng)).phrase for _ in range(count)]


def _from_graph(snapshot: Snapshot, count: int, seed: int) -> list[str]:
    members, rng = member_choices(snapshot.grammar.classes), random.Random(seed)
    graph = Graph.of(snapshot).reading(dict.fromkeys(members, 1))
    steps = {state: Choice((arc, arc[2]) for arc in row) for state, row in graph.arcs().items()}

    def walk() -> str:
        (label, state, _), phrases = steps[0].draw(rng), []
        while label:
            phrases.append(members[label].draw(rng))
            label, state, _ = steps[state].draw(rng)
        return " ".join(phrases)

    return [walk() for _ in range(count)] if steps else []
