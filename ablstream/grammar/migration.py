"""Bring a stored snapshot of an earlier format to today's form. No other code knows of those."""

import re
from collections import Counter
from itertools import groupby, pairwise
from math import prod
from typing import Any

import numpy as np

from ablstream.arrays import Float64s, tally
from ablstream.grammar.hashing import NO_HASHES, hash_utterances
from ablstream.grammar.intents.recall import Recall
from ablstream.grammar.intents.topics import grow_tree, numbering_order
from ablstream.grammar.sequences.model import NO_SEQUENCES, SequenceModel
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import RESERVED, UNKNOWN, Ngrams
from ablstream.grammar.sequences.tuning import MOST_LISTED, MOST_NGRAMS, PAIRED_WORDS
from ablstream.grammar.slots.recall import Taught
from ablstream.stored_arrays import Array
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.text.spelling import fold
from ablstream.text.tokenizer import join_words


def upgraded(data: dict[str, Any]) -> dict[str, Any]:
    data = _with_models(data)
    return data if "topics" in data else data | _topics_of(data["intents"])


def _with_models(data: dict[str, Any]) -> dict[str, Any]:
    if data["format"] == 1:
        return data | {
            "intents": _intents_of_templates(data),
            "sequences": _sequences_of_graph(data),
        }
    if "graph" in data:  # which was stored beside the n-grams, and is now derived from them
        old = data["sequences"]
        sequences = old | {"public_share": old["coverage"][0]} if old else NO_SEQUENCES.to_dict()
        data = data | {"sequences": sequences}
    return _from_format_2(data) if data["format"] == 2 else data


def _topics_of(intents: dict[str, Any]) -> dict[str, Any]:
    """A snapshot holds no utterances to link its intents, so the keywords that they share do."""
    labels, entries = list(intents), [each | {"title": _title(each)} for each in intents.values()]
    holders: dict[str, list[int]] = {}
    for place, intent in enumerate(entries):
        for word in set(intent["keywords"] or intent["title"].split()):
            holders.setdefault(word, []).append(place)
    links = np.eye(len(labels))
    for _, places in sorted(holders.items()):
        links[np.ix_(places, places)] += 1 / len(places)
    tree = grow_tree([intent["name"] for intent in entries], links)
    order = numbering_order(tree, [intent["uses"] for intent in entries])
    topics = {
        f"t{number + 1}": {"title": entries[own[0]]["title"], "intents": [labels[n] for n in own]}
        for number, own in zip(np.argsort(order).tolist(), tree.nodes, strict=True)
    }
    titled = dict(zip(labels, entries, strict=True))
    return {"intents": titled, "topics": topics, "top_level": tree.top}


def _title(intent: dict[str, Any]) -> str:
    """The run of plain words in its rules that is most made of its first keywords."""
    texts = [rule["text"] for rule in intent.get("rules", ())]
    plain = (re.sub(r"{[^}]*}|\\.", "|", text) for text in texts)
    runs = [run.strip() for text in plain for run in re.split(r"[][()|]", text) if run.strip()]

    def worth(run: str) -> float:
        words = run.split() if run.isascii() else run
        return sum(1 / rank for rank, word in enumerate(intent["keywords"], 1) if word in words)

    return max([*runs, *intent["keywords"]] or texts, key=worth, default=intent["name"] or "")


def _intents_of_templates(data: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had templates: sequences of classes. Each is an intent, named after those."""
    intents = {}
    for number, template in enumerate(data["templates"], 1):
        labels, uses = template["classes"], template["uses"]
        entries = [data["classes"][label] for label in labels]
        names = [entry["name"] or label for label, entry in zip(labels, entries, strict=True)]
        wording = template["wording"] or [[]] * len(labels)
        rule = {
            "text": " ".join(map(_as_read, names, entries, wording)),
            "uses": uses,
            "parts": [{"choices": {f"{{{label}}}": uses}} for label in labels],
            "listed": round(uses * prod(1 - _members(entry).get("", 0) for entry in entries)),
            "steps": [n for step in pairwise([*range(len(labels) + 1), 0]) for n in (*step, uses)],
        }
        about = {"name": "__".join(names), "uses": uses, "share": uses / max(data["sentences"], 1)}
        intents[f"i{number}"] = about | {"keywords": [], "rules": [rule]}
    return intents


def _as_read(name: str, entry: dict[str, Any], wording: list[str]) -> str:
    if entry["slot"] or entry["name"] or not entry["members"]:
        return f"{{{name}}}"
    choices = [join_words(text.split(" ")) for text in wording or list(entry["members"])[:1]]
    return choices[0] if len(choices) == 1 else f"({' | '.join(choices)})"


def _members(entry: dict[str, Any]) -> dict[str, float]:
    """With their shares of the class's uses. The empty one stands for unknown words."""
    uses = {text: max(count, 1) for text, count in entry["members"].items()}
    uses |= {"": max(entry["unknown"], 1)} if entry["open"] else {}
    total = sum(uses.values())
    return {text: count / total for text, count in uses.items()}


def _sequences_of_graph(data: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had a weighted graph over classes. These are the bigrams of its sentences."""
    members = list(map(_members, data["classes"].values()))
    follows = _class_pairs(data["graph"], list(data["classes"]), np.ones(len(members)))
    visits = follows.sum(axis=0)
    numbers, inner = {"": UNKNOWN}, Counter[tuple[int, int]]()
    rows = [(0, BOUNDARY, BOUNDARY, 1.0)]
    for label, shares in enumerate(members, 1):
        for text, share in shares.items():
            words = [numbers.setdefault(word, len(numbers) + 1) for word in text.split(" ")]
            inner.update(dict.fromkeys(pairwise(words), visits[label] * share + 1e-12))
            rows.append((label, words[0], words[-1], share))
    size, (labels, firsts, lasts, weights) = len(numbers) + 1, zip(*rows, strict=True)
    begins, ends = np.zeros((2, len(visits), size))
    np.add.at(begins, (labels, firsts), weights)
    np.add.at(ends, (labels, lasts), weights)

    pairs, counts = np.array(list(inner), int).reshape(-1, 2), np.array(list(inner.values()))
    totals = visits @ ends + tally(pairs[:, 0], counts, size) + 1e-12
    common = np.argsort(-totals, kind="stable")[:PAIRED_WORDS]
    across = ends[:, common].T @ follows @ begins[:, common]
    before, after = np.nonzero(across > np.sort(np.append(across[across > 0], 0))[-MOST_NGRAMS:][0])
    pairs = np.concatenate([pairs, np.column_stack([common[before], common[after]])])
    counts = np.concatenate([counts, across[before, after]])

    table = NgramTable.of_words(size).with_bigrams(size, *pairs.T)[0]
    chances = tally(table.extend(*pairs.T), MOST_LISTED * counts / totals[pairs[:, 0]], len(table))
    chances[:size] = totals / totals.sum()
    ngrams = Ngrams.from_chances([*RESERVED, *list(numbers)[1:]], table, chances)
    listed = np.array([1 - shares.get("", 0) for shares in members])
    share = _class_pairs(data["graph"], list(data["classes"]), listed)[:, 0].sum()
    return SequenceModel.of_ngrams(ngrams, round(min(float(share), 1.0), 3)).to_dict()


def _class_pairs(graph: dict[str, Any], labels: list[str], shares: Float64s) -> Float64s:
    """[class, next class]: uses in a sentence, with that share of each class. 0 is either end."""
    from scipy.sparse import csr_array, eye_array  # slow to import, and parsing needs none of it
    from scipy.sparse.linalg import spsolve

    classes, states = {label: n for n, label in enumerate(labels, 1)}, {graph["start"]: 0}

    def state(number: int) -> int:
        return states.setdefault(number, len(states))

    rows = [(state(a), classes[label], state(b), weight) for a, label, b, weight in graph["arcs"]]
    rows += [(state(a), 0, 0, weight) for a, weight in graph["finals"]]
    sources, read, targets = np.array([row[:3] for row in rows], int).reshape(-1, 3).T
    weights = np.array([row[3] for row in rows], float).clip(1e-12, 1) * np.append(1, shares)[read]
    size = len(states)
    onward = csr_array((weights * (read > 0), (targets, sources)), (size, size))
    visits = spsolve((1 + 1e-9) * eye_array(size, format="csr") - onward, np.eye(1, size)[0])
    into = csr_array(
        (visits[sources] * weights * (read > 0), (read, targets)), (len(labels) + 1, size)
    )
    into += csr_array(([1.0], ([0], [0])), into.shape)
    return (into @ csr_array((weights, (sources, read)), into.shape[::-1])).toarray().clip(0)


def _from_format_2(data: dict[str, Any]) -> dict[str, Any]:
    changed = {}
    if tagger := data.get("tagger"):
        changed["tagger"] = _upgraded_tagger(tagger, _taught_utterances(data))
    if classifier := data.get("classifier"):
        # Format 2 had no assistant: its names rode on the classifier's clusters.
        ids = np.array([int(label[1:]) for label in data["intents"]])
        changed["classifier"] = classifier | {"outputs": classifier["intents"]}
        changed["classifier"] |= Array().encode("ids", ids)
        taught = hash_utterances(Sentences.from_words(_answers_in(classifier))).tolist()
        intents = ids[np.array(classifier["taught_intents"]["values"], int)].tolist()
        changed["recall"] = Recall.of(taught, intents).to_dict()
    return data | changed


def _answers_in(classifier: dict[str, Any]) -> list[list[str]]:
    """Format 2 spelled out those that were given an intent."""
    runs = groupby(classifier["taught"]["values"], bool)
    return [[classifier["words"][word] for word in run] for is_word, run in runs if is_word]


def _taught_utterances(data: dict[str, Any]) -> list[list[str]]:
    examples = (each for intent in data["intents"].values() for each in intent["annotated"])
    answers = _answers_in(data["classifier"]) if data.get("classifier") else []
    return [*(example["phrase"].split(" ") for example in examples), *answers]


def _upgraded_tagger(tagger: dict[str, Any], utterances: list[list[str]]) -> dict[str, Any]:
    """Format 2 hashed no word, and recalled an utterance by a hash of its words' numbers.

    That cannot be undone, so one that is not among `utterances` is left to the weights.
    """
    vocabulary, old = tagger["vocabulary"], Taught.from_dict(tagger)
    numbers = {fold(word): number for number, word in enumerate(vocabulary["words"], 2)}
    rows = {digest: row for row, digest in enumerate(old.hashes.tolist())}
    offsets, slots = old.offsets.tolist(), list(map(tuple, old.slots.tolist()))
    recalled, markings = [], []
    for words in utterances:
        row = rows.get(_hash_of_format_2([numbers.get(fold(word), 1) for word in words]))
        if row is not None:
            recalled.append(words)
            markings.append(tuple(slots[offsets[row] : offsets[row + 1]]))
    taught = Taught.of(hash_utterances(Sentences.from_words(recalled)).tolist(), markings)
    hashes = Array().encode("hashes", NO_HASHES)
    return tagger | taught.to_dict() | {"vocabulary": vocabulary | hashes}


def _hash_of_format_2(numbers: list[int]) -> int:
    total = 0
    for number in numbers:
        total = (total ^ (total >> 29) ^ number) * 0x2545F4914F6CDD1D + 1
        total = (total + 2**63) % 2**64 - 2**63
    return total
