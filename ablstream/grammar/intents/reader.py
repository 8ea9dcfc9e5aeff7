"""Each utterance's intent: the one it was taught, a name that fits, or else a discovered one."""

from collections.abc import Collection, Mapping

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, find_sorted, kernel
from ablstream.errors import InputError
from ablstream.grammar.intents.assistant import NONE_BARRED, Assistant, Guesses
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.recall import Recall
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.grammar.understanding import GUESSES, NO_INTENT, THRESHOLD, Verdicts
from ablstream.text.sentences import Sentences

_Tables = tuple[Int32s, Int32s, Int32s, Int64s, Int32s, int]


class IntentReader:
    def __init__(
        self,
        names: Mapping[str, str | None],
        classifier: Classifier | None,
        assistant: Assistant | None,
        recall: Recall | None,
    ) -> None:
        """`names` has each intent's, by its id and in the grammar's order."""
        self._classifier, self._assistant, self._names = classifier, assistant, list(names.values())
        index = {int(label[1:]): place for place, label in enumerate(names)}

        def places(model: Classifier | Assistant | Recall | None) -> Int32s:
            """With a last one for NO_INTENT."""
            ids = model.ids.tolist() if model else []
            return np.array([*map(index.__getitem__, ids), NO_INTENT], np.int32)

        firsts: dict[str | None, int] = {None: NO_INTENT}
        homes = [firsts.setdefault(name, place) for place, name in enumerate(names.values())]
        of_cluster, leaders = places(classifier), dict[int, int]()
        self._groups = np.array(
            [
                leaders.setdefault(place if homes[place] == NO_INTENT else homes[place], cluster)
                for cluster, place in enumerate(of_cluster[:-1].tolist())
            ],
            np.int32,
        )
        hashes = recall.hashes if recall else np.zeros(0, np.int64)
        order = np.argsort(hashes)
        self._tables: _Tables = (
            np.array([*homes, NO_INTENT], np.int32),
            of_cluster,
            places(assistant),
            hashes[order],
            places(recall)[order],
            firsts.get(OUT_OF_SCOPE, len(names)),
        )

    def barring(self, allowed: Collection[str]) -> Bools:
        """For each intent, and last for NO_INTENT, whether it is not one of these names."""
        if unknown := set(allowed).difference(self._names):
            named = ", ".join(sorted(set(filter(None, self._names)))) or "none"
            raise InputError(f"No intent is named {min(unknown)!r}. The names: {named:.500}.")
        kept = {*allowed, OUT_OF_SCOPE}
        return np.array([*(name not in kept for name in self._names), False])

    def read(
        self,
        sentences: Sentences,
        found: Int32s | None,
        scores: Float32s,
        hashes: Int64s,
        barred: Bools = NONE_BARRED,
    ) -> Verdicts:
        """`found` holds the classifier's features. With no `hashes`, nothing is recalled."""
        names = barred[self._tables[2][:-1]] if len(barred) else barred
        guesses = (
            self._assistant.guess(sentences, found, scores, names) if self._assistant else None
        )
        return self.choose(sentences.starts, found, guesses, scores, hashes, barred)

    def choose(
        self,
        starts: Int64s,
        found: Int32s | None,
        guesses: Guesses | None,
        scores: Float32s,
        hashes: Int64s,
        barred: Bools = NONE_BARRED,
    ) -> Verdicts:
        """The second half of `read`. It spends the guesses."""
        size = len(scores)
        if self._classifier and found is not None:
            clusters, chances = self._classifier.decide(found, starts, self._groups)
        else:
            clusters, chances = np.full(size, NO_INTENT, np.int32), np.zeros(size, np.float32)
        if guesses:
            names, sureness, vetoes, _ = guesses
        else:
            names = np.full((size, GUESSES), NO_INTENT, np.int32)
            sureness, vetoes = np.zeros((size, GUESSES), np.float32), np.zeros(size, np.float32)
        accepted, settled = np.empty(size, bool), np.empty(size, bool)
        verdicts = clusters, chances, accepted, settled, np.empty_like(clusters), names, sureness
        _choose(self._tables, barred, hashes, scores, vetoes, verdicts)
        return Verdicts(*verdicts)


@kernel
def _choose(
    tables: _Tables,
    barred: Bools,
    hashes: Int64s,
    scores: Float32s,
    vetoes: Float32s,
    verdicts: tuple[Int32s, Float32s, Bools, Bools, Int32s, Int32s, Float32s],
) -> None:
    """Clusters become intents, and names alternatives, in place.

    `homes` has the first intent of each one's name, and `unwanted` is out_of_scope's.
    """
    homes, of_cluster, of_name, taught, of_taught, unwanted = tables
    intents, confidence, accepted, settled, likeliest, guesses, sureness = verdicts
    for row in range(len(intents)):
        found, chance = of_cluster[intents[row]], confidence[row]
        named, sure = of_name[guesses[row, 0]], sureness[row, 0]
        recalled = find_sorted(taught, 0, len(taught), hashes[row]) if len(hashes) else -1
        if len(barred) and barred[found]:
            found, chance = NO_INTENT, 0
        if recalled >= 0 and len(barred) and barred[of_taught[recalled]]:
            sure = 0
        elif recalled >= 0:
            named, sure = of_taught[recalled], 1.0
        elif vetoes[row] >= THRESHOLD and unwanted < len(homes) - 1:
            named, sure = unwanted, vetoes[row]
        elif named == NO_INTENT and homes[found] != NO_INTENT:
            named, sure = found, chance if scores[row] >= THRESHOLD else min(chance, scores[row])
        likeliest[row] = named
        is_unnamed = found != NO_INTENT and homes[found] == NO_INTENT
        if named == NO_INTENT or (is_unnamed and sure < THRESHOLD and sure <= scores[row]):
            intents[row], settled[row] = found, is_unnamed
            accepted[row] = scores[row] >= THRESHOLD and (is_unnamed or len(of_name) == 1)
            accepted[row] &= len(barred) == 0
        else:
            intents[row] = found if homes[found] == homes[named] and recalled < 0 else named
            confidence[row] = 0 if homes[named] == unwanted else sure
            accepted[row], settled[row] = confidence[row] >= THRESHOLD, sure >= THRESHOLD
        # An answer or a veto leaves the others no chance.
        left, count = 1 - sure if named != of_name[guesses[row, 0]] or recalled >= 0 else 1, 0
        for place in range(GUESSES):
            other, guesses[row, place] = of_name[guesses[row, place]], NO_INTENT
            is_other = homes[other] != unwanted and homes[other] != homes[intents[row]]
            if other != NO_INTENT and is_other and count + 1 < GUESSES:
                guesses[row, count], sureness[row, count] = other, sureness[row, place] * left
                count += 1
