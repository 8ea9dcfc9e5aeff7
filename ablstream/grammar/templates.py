"""Find the commonest whole paths through the graph."""

from collections import Counter, defaultdict
from itertools import pairwise

from ablstream.arrays import Float64s
from ablstream.grammar.edits import Edits
from ablstream.grammar.model import Grammar, Template
from ablstream.grammar.segment import Segmenter
from ablstream.limits import PUBLIC_REPEATS, PUBLIC_UTTERANCES
from ablstream.text.sentences import Sentences

MOST_TEMPLATES = 3000


def find_templates(
    grammar: Grammar, sentences: Sentences, traffic: Float64s, edits: Edits
) -> list[Template]:
    """Templates of distinct `sentences`, each of which stands for so much `traffic`.

    A sentence counts only where it matches: each phrase is a member, or unknown to an open class.
    A template is held to the privacy rule, as a phrase is.
    """
    segmenter = Segmenter(grammar)
    found = segmenter.segment(sentences)
    classes, starts, ends = found.classes.tolist(), found.starts.tolist(), found.ends.tolist()
    paths: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    bounds = list(pairwise(found.offsets.tolist()))
    for sentence, (first, last) in enumerate(bounds):
        paths[tuple(classes[first:last])].append(sentence)

    repeats, text_starts = sentences.weights.tolist(), sentences.starts.tolist()
    known = segmenter.known_words
    steps = {(arc.source, arc.label): arc.target for arc in grammar.graph.arcs}
    finals = dict(grammar.graph.finals)

    def is_public(chosen: list[int]) -> bool:
        return len(chosen) >= PUBLIC_UTTERANCES or any(repeats[i] >= PUBLIC_REPEATS for i in chosen)

    def is_path(labels: tuple[str, ...]) -> bool:
        state: int | None = grammar.graph.start
        for label in labels:
            state = None if state is None else steps.get((state, label))
        return state in finals

    def matches(sentence: int, labels: tuple[str, ...]) -> bool:
        numbers = sentences.text[text_starts[sentence] : text_starts[sentence + 1] - 1]
        words = [sentences.words[number] for number in numbers.tolist()]
        for row, label in enumerate(labels, bounds[sentence][0]):
            phrase, entry = words[starts[row] : ends[row]], grammar.classes[label]
            if " ".join(phrase) not in entry.members and not (
                entry.open and known.isdisjoint(phrase)
            ):
                return False
        return not known.isdisjoint(words) and not edits.blocked_among([" ".join(words)])

    uses: Counter[tuple[str, ...]] = Counter()
    for path, chosen in paths.items():
        if is_public(chosen) and is_path(labels := tuple(segmenter.labels[c] for c in path)):
            chosen = [sentence for sentence in chosen if matches(sentence, labels)]
            if is_public(chosen):
                uses[labels] = round(traffic[chosen].sum())
    ranked = sorted(uses.items(), key=lambda template: (-template[1], template[0]))
    return [Template(*template) for template in ranked[:MOST_TEMPLATES]]
