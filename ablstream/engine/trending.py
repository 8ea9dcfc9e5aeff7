"""The engine's calls for what is rising or new."""

from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Records
from ablstream.engine.core import Core
from ablstream.engine.coverage import UNFAMILIAR
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.understanding import THRESHOLD
from ablstream.text.tokenizer import holds, join_words
from ablstream.trees.lookup import is_public_phrase
from ablstream.trees.trends import WINDOW, Newest, Phrases, Rise

_MOST_PHRASES = 20
_SAMPLE = 4 * WINDOW  # earlier utterances that are parsed for each of the two usual shares

Key = tuple[str, str]  # "phrases" and its words, or "intents" and its id


class Sighting(NamedTuple):
    about: dict[str, Any]
    share: float  # of the newest utterances
    rise: dict[str, Any]  # empty unless it is rising


class Trending(Core):
    def trends(self) -> dict[str, list[dict[str, Any]]]:
        """The public phrases and the intents that are rising or new, strongest first."""
        found: dict[str, list[dict[str, Any]]] = {"phrases": [], "intents": []}
        for (kind, _), sighting in self.sight_trends().items():
            found[kind].append(sighting.about | sighting.rise)
        return found

    def sight_trends(self, followed: Collection[Key] = ()) -> dict[Key, Sighting]:
        """What is rising, and those of the `followed` that may still be shown."""
        self._stream.wait_until_ready()
        since = self.store.counters.sentences - self.store.get("baseline", 0)
        with self._stream.querying:
            index = self._stream.index
            newest = Newest(index.corpus, since)
        phrases, earlier = Phrases(newest), [key for kind, key in followed if kind == "phrases"]
        with self._stream.querying:
            phrases.read(index)
            earlier = [phrase for phrase in earlier if is_public_phrase(index, phrase)]
        hidden_among = self._publisher.edits.hidden_among

        def are_blocked(said: Records) -> Bools:
            texts = list(map(" ".join, newest.sentences(said)))
            blocked = hidden_among(texts)
            return np.array([text in blocked for text in texts], bool)

        rises = dict(islice(phrases.rising(are_blocked), _MOST_PHRASES))
        texts, found = list(map(" ".join, newest.sentences(newest.said[:WINDOW]))), {}
        for phrase in [*rises, *set(earlier) - hidden_among(earlier)]:
            share = sum(holds(text, phrase) for text in texts) / max(len(texts), 1)
            about = {"phrase": join_words(phrase.split(" "))}
            found["phrases", phrase] = Sighting(about, share, _figures(rises.get(phrase)))
        if self.snapshots.latest:
            self._coverage.follow(snapshot := self.snapshots.load())
            found |= _intents(snapshot, newest, followed, bool(rises))
        return found


def _intents(
    snapshot: Snapshot, newest: Newest, followed: Collection[Key], has_phrases: bool
) -> dict[Key, Sighting]:
    """One parser reads the newest utterances and samples of the others, so its errors cancel."""
    intents, said = snapshot.grammar.intents, newest.said[:WINDOW]
    about = [{"id": key, "name": i.name, "title": i.name or i.title} for key, i in intents.items()]
    about.append({"id": UNFAMILIAR, "name": None, "title": UNFAMILIAR})
    weights = (newest.weights - np.bincount(said, minlength=len(newest.weights))).clip(0)
    if not (len(said) and weights.any()):
        return {}
    draws = np.random.default_rng(0).random(_SAMPLE)
    samples = [
        np.searchsorted(ends, draws * ends[-1], "right")
        for ends in map(np.cumsum, (weights, weights > 0))
    ]
    distinct, places = np.unique(np.concatenate([said, *samples]), return_inverse=True)
    read = snapshot.parser.understand(newest.sentences(distinct).without_unused_words())
    labels = np.where(read.scores >= THRESHOLD, read.verdicts.intents, -1)[places] % len(about)
    now, *before = np.split(labels, [len(said), len(said) + _SAMPLE])
    shares = np.max([np.bincount(each, minlength=len(about)) for each in before], axis=0) / _SAMPLE
    # The snapshot has learned the samples, so they are more familiar than new text would be.
    # Unless a phrase bears it out, then, unfamiliar text must be well over half of the newest.
    shares[-1] = max(shares[-1], 1 - snapshot.coverage, 0 if has_phrases else 0.5)
    size = 1 / (1 / newest.before(len(said))[1] + 1 / _SAMPLE)
    held = csr_array((np.ones(len(now)), (np.arange(len(now)), now)), (len(now), len(about)))
    rises: dict[int, Rise] = {}
    for rise in newest.rising(held, lambda _: (shares, size)):
        rises.setdefault(rise.feature, rise)
    keys = [("intents", str(each["id"])) for each in about]
    return {
        keys[label]: Sighting(
            about[label], float(np.mean(now == label)), _figures(rises.get(label))
        )
        for label in [*rises, *(label for label, key in enumerate(keys) if key in followed)]
    }


def _figures(rise: Rise | None) -> dict[str, Any]:
    return {"recent": rise.recent, "expected": rise.expected, "window": rise.window} if rise else {}
