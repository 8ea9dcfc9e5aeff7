"""Fit the weights behind `confidence`, and write them into the package.

python -m benchmarks.fit_confidence DATA [--without NAME...]

DATA holds dialog/ and bots/. Each corpus is taught in several ways, as people would teach it.
"""

import argparse
import gzip
import json
import random
from collections import Counter, defaultdict
from dataclasses import replace
from importlib.resources import files
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from ablstream.grammar.intents.assistant import FINE_STEP
from ablstream.grammar.intents.assistant_kernels import SIGNALS
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.answers import Answer
from ablstream.learn.assistant.calibration import Calibration
from ablstream.learn.assistant.examples import typical_of
from ablstream.learn.assistant.learner import AssistantLearner
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.assistant.questions import Choice
from ablstream.learn.composer import Composer
from ablstream.learn.edits import Edits
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.model import Learner, Model, Previous
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.index import Index

CORPORA = ["snips", "hwu64", "clinc150", "sgd", "calls_finance"]
BOTS = ["powerplay11", "sofmattress"]
MOST_PROBES, NETWORKS, UNITS, TRAITS, FEW = 1000, 3, 8, 7, 5
FOREIGN, DOUBLE, RETYPED = 0.18, 0.07, 0.05  # such utterances for each ordinary one


class Trial(NamedTuple):
    title: str
    weight: float
    learner: AssistantLearner
    model: Model
    intent_of: dict[tuple[str, ...], str | None]  # of the stream's utterances, where it is known
    probes: list[tuple[list[Answer], float]]  # each kind of utterance, and its weight


def read(path, tokenizer):
    with gzip.open(f"{path}.jsonl.gz") as file:
        rows = [(tuple(tokenizer.split(row["text"])), row) for row in map(json.loads, file)]
    return [
        Answer(words, row["intent"], tuple(map(tuple, row["slots"])) if "slots" in row else None)
        for words, row in rows
        if words
    ]


def learned(stream, tokenizer, earlier=None):
    index = Index()
    index.add(Sentences.from_words(answer.words for answer in stream))
    ids, previous = (earlier.intent_ids, earlier.left) if earlier else (IntentIds(), Previous())
    return Learner(tokenizer, ids).learn(index.evidence(), previous, None, Edits())


def asked(model, stream, count):
    composer, answer_for, answers = Composer(model), {a.words: a for a in stream}, []
    while len(answers) < count:
        composer.compose(Edits(), answers, 1)
        questions = composer.suggest(Edits(), answers, Choice(50 if len(answers) < 200 else 400))
        answers = answers + [answer_for[tuple(words)] for words in questions]
    return answers


def named(title, model, stream, probes, count):
    """The commonest discovered intents get their commonest labels, which are then right."""
    snapshot, examples, names = Composer(model).compose(Edits(), [], 1), defaultdict(list), {}
    intent_of = {answer.words: answer.intent for answer in stream}
    for place, label in enumerate(list(snapshot.grammar.intents)[:count]):
        chosen = typical_of(label, snapshot, model.utterances.anonymous)
        own = list(map(tuple, model.utterances.sentences.take(chosen)))
        names[place] = Counter(map(intent_of.get, own)).most_common(1)[0][0]
        examples[names[place]] += own

    def relabelled(answers):
        found = snapshot.parser.understand(Sentences.from_words(a.words for a in answers))
        pairs = zip(answers, found.verdicts.intents.tolist(), strict=True)
        return [replace(a, intent=a.intent and names.get(place, a.intent)) for a, place in pairs]

    probes = [(relabelled(answers), weight) for answers, weight in probes]
    return trial(title, 0.5, model, relabelled(stream), [], probes, examples)


def some_of_each(answers, names, count):
    taken = Counter()
    for answer in answers:
        taken[answer.intent] += 1
        if answer.intent in names and taken[answer.intent] <= count:
            yield answer


def retyped(answers):
    """Each with a slip in its longest word, or else without its first two."""
    for number, answer in enumerate(answers[:300]):
        words, longest = answer.words, max(answer.words, key=len)
        if number % 2 and len(words) > 5:
            yield replace(answer, words=words[2:])
        elif len(longest) > 4:
            yield replace(answer, words=tuple(w[:2] + w[3:] if w is longest else w for w in words))


def trial(title, weight, model, stream, answers, probes, examples=None):
    lessons = Lessons.gather(Pool.count(answers := list(answers), model.utterances), examples or {})
    if len(lessons.names) < FEW and examples:  # whoever names so few expects them to be asked for
        probes = [*probes, ([a for a in probes[0][0] if a.intent in lessons.names], 0.3)]
    probes = [*probes, (list(retyped(answers)), RETYPED)]
    learner = AssistantLearner(lessons, model)
    return Trial(title, weight, learner, model, {a.words: a.intent for a in stream}, probes)


def asked_trial(title, weight, stream, probes, tokenizer):
    model = learned(stream, tokenizer)
    return trial(title, weight, model, stream, asked(model, stream, 200), probes)


def with_names(answers, renamed):
    return [replace(a, intent=renamed.get(a.intent, a.intent)) for a in answers]


def corpus_trials(data, name):
    tokenizer, rng = Tokenizer("whitespace"), random.Random(0)
    stream, test = (read(data / f"dialog/{name}.{part}", tokenizer) for part in ("train", "test"))
    intent_of = {answer.words: answer.intent for answer in stream}
    test = [answer for answer in rng.sample(test, len(test)) if answer.words not in intent_of]
    lines = gzip.decompress((data / "dialog/out_of_scope.txt.gz").read_bytes()).decode()
    foreign = [Answer(tuple(line.split()), None, None) for line in lines.splitlines()]
    pairs = pairwise(test[:500])
    double = [Answer(a.words + b.words, None, None) for a, b in pairs if a.intent != b.intent]
    written, test = test[: len(test) // 4], test[len(test) // 4 :]
    probes = [(test, 1), (foreign, FOREIGN), (double, DOUBLE)]

    model, names = learned(stream, tokenizer), sorted(set(intent_of.values()))
    answers, most = asked(model, stream, 1000), rng.sample(names, len(names) * 7 // 10)
    shuffled, elsewhere = (
        rng.sample(stream, len(stream)),
        read(data / "dialog/restaurant8k.train", tokenizer),
    )
    for title, weight, chosen in (
        ("50 asked", 1, answers[:50]),
        ("200 asked", 8, answers[:200]),
        ("1000 asked", 2, answers),
        ("some intents", 1, (answer for answer in answers[:200] if answer.intent in most)),
        ("written", 0.5, some_of_each(written, most, 5)),
        ("few", 1.5, some_of_each(shuffled, most[:3], 3)),
        ("one intent", 1.5, some_of_each(shuffled, most[:1], 10)),
    ):
        yield trial(f"{name}: {title}", weight, model, stream, chosen, probes)
    # Other streams and other ways to label them, so that no corpus is known by its traits.
    for share in (0.9, 0.7, 0.5):
        part = rng.sample(stream, int(share * len(stream)))
        yield asked_trial(f"{name}: {share:.0%} of it", 2, part, probes, tokenizer)
    for title, renamed in (
        ("broad intents", {each: f"broad{int(12 * rng.random() ** 2)}" for each in names}),
        ("a catch-all", dict.fromkeys(most[: len(names) // 2], "other")),
    ):
        own = [(with_names(answers, renamed), weight) for answers, weight in probes]
        yield asked_trial(f"{name}: {title}", 1.5, with_names(stream, renamed), own, tokenizer)
    for count in (1, 4, 40):
        yield named(f"{name}: {count} named", model, stream, probes, count)
    # Taught on a part of the stream. Then the rest arrives, with new topics or more of the same.
    late = set(names[::7]) - {Counter(intent_of.values()).most_common(1)[0][0]}
    for title, first in (
        ("new topics", [answer for answer in stream if answer.intent not in late]),
        ("more of the same", shuffled[: len(stream) // 2]),
    ):
        earlier = learned(first, tokenizer)
        chosen, grown = asked(earlier, first, 200), learned(stream, tokenizer, earlier)
        yield trial(f"{name}: {title}", 1, grown, stream, chosen, probes)
    crowded = learned(stream + elsewhere, tokenizer, model)
    yield trial(f"{name}: other topics", 1, crowded, stream + elsewhere, answers[:200], probes)
    flood = elsewhere + shuffled[:300]
    yield trial(f"{name}: buried", 1, learned(flood, tokenizer), flood, shuffled[300:500], probes)
    narrow = [answer for answer in stream if answer.intent in most[:4]]
    small, inside = (
        learned(narrow, tokenizer),
        [answer for answer in test if answer.intent in most[:4]],
    )
    yield trial(
        f"{name}: narrow", 0.5, small, narrow, rng.sample(narrow, 40), [(inside, 1), probes[1]]
    )
    for count in (2, 1000):
        yield named(
            f"{name}: narrow, {count} named", small, narrow, [(inside, 1), probes[1]], count
        )
    other = learned(elsewhere, tokenizer)
    empty, own = learned([], tokenizer), list(some_of_each(shuffled, most, 8))
    yield trial(f"{name}: no stream", 1, empty, [], own, probes)
    for count in (200, 1000):  # as when a labelled log is brought from another tool
        yield trial(f"{name}: {count}, no stream", 1, empty, [], shuffled[:count], probes)
    yield trial(
        f"{name}: few, no stream", 1.5, empty, [], some_of_each(shuffled, most[:3], 3), probes
    )
    yield trial(f"{name}: other stream", 0.5, other, elsewhere, own, probes)
    examples = {most[0]: [answer.words for answer in some_of_each(shuffled, most[:1], 40)]}
    yield trial(f"{name}: named, other stream", 0.3, other, elsewhere, [], probes, examples)
    # The name's own traffic is gone, and the rest of its corpus is there.
    rest = [answer for answer in shuffled[:3000] if answer.intent != most[0]]
    without = learned(rest, tokenizer)
    yield trial(f"{name}: named, gone", 0.5, without, rest, [], probes, examples)
    yield trial(f"{name}: few, gone", 1.5, without, rest, some_of_each(own, most[:1], 3), probes)


def bot_trials(data, name):
    tokenizer = Tokenizer()
    answers, queries = (read(data / f"bots/{name}.{part}", tokenizer) for part in ("train", "test"))
    for title, stream in (("alone", []), ("live", queries)):
        model = learned(stream, tokenizer)
        yield trial(f"{name}: {title}", 4, model, stream, answers, [(queries, 1)])


def stacked(cases):
    """(inputs, right, total weight) groups as one table, with a weight for each row."""
    inputs, right, totals = zip(*cases, strict=True)
    sizes = list(map(len, right))
    weights = np.repeat(np.divide(totals, sizes), sizes)
    return np.vstack(inputs).astype(float), np.concatenate(right), weights / weights.mean()


def label_cases(trials):
    for each in trials:
        if each.intent_of and (labelling := each.learner.labelling):
            meant = [each.intent_of[tuple(words)] for words in each.model.utterances.sentences]
            found = np.array(each.learner.lessons.names)[labelling.names[:, 0]]
            yield labelling.signals, found == np.array(meant), each.weight


def confidence_cases(each, calibration):
    learner, model = each.learner, each.model
    names, classifier = np.array(learner.lessons.names), model.discovery.classifier
    assistant = learner.fit(np.arange(len(names)), calibration)
    traits = learner.traits(assistant.trust * FINE_STEP, calibration)[:, :-1]
    for answers, weight in filter(itemgetter(0), each.probes):
        typed = meant = Sentences.from_words(answer.words for answer in answers[:MOST_PROBES])
        found, scores = None, np.zeros(len(typed), np.float32)
        if classifier:
            sequences = model.sequences.result().model
            meant = sequences.correct(typed)
            found = classifier.features.of(meant, model.segmenter.segment(meant))
            scores = sequences.score(meant)
        guesses = assistant.guess(typed, found, scores)
        best = guesses.names[:, 0]
        right = (names[best] == np.array([a.intent for a in answers[:MOST_PROBES]])) & (best >= 0)
        yield np.hstack([guesses.signals, traits[best]]), right, weight * each.weight


def fit_network(cases):
    """Several give the hidden units. The output is fitted exactly, as descent ends anywhere."""
    inputs, right, weights = stacked(cases)
    mean, spread, layers = inputs.mean(axis=0), inputs.std(axis=0), []
    for seed in range(NETWORKS):
        model = MLPClassifier(
            (UNITS,), "logistic", alpha=0.03, batch_size=512, learning_rate_init=0.01,
            random_state=seed, n_iter_no_change=6, tol=1e-4,
        )  # fmt: skip
        model.fit((inputs - mean) / spread, right, weights)
        first = model.coefs_[0] / spread[:, None]
        layers.append(np.vstack([first, model.intercepts_[0] - mean @ first]))
    hidden = np.hstack(layers).round(4)
    return hidden, fit_logits(expit(inputs @ hidden[:-1] + hidden[-1]), right, weights)


def fit_logits(inputs, right, weights):
    model = LogisticRegression(solver="newton-cholesky").fit(inputs, right, weights)
    return np.append(model.coef_, model.intercept_).round(4)


def fit(trials):
    labels = fit_logits(*stacked(label_cases(trials)))
    draft = Calibration(labels, np.zeros((SIGNALS + TRAITS, 0)), np.zeros(1))
    cases = [case for each in trials for case in confidence_cases(each, draft)]
    return Calibration(labels, *fit_network(cases))


def gather_trials(data, without=()):
    trials = [t for n in CORPORA if n not in without for t in corpus_trials(data, n)]
    return trials + [
        each for name in BOTS if name not in without for each in bot_trials(data, name)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="*", default=[], help="corpora or bots to hold out")
    options = parser.parse_args()
    calibration = fit(gather_trials(options.data, options.without))
    content = json.dumps({name: value.tolist() for name, value in calibration._asdict().items()})
    Path(str(files("ablstream.learn.assistant") / "calibration.json")).write_text(f"{content}\n")
    print(content)


if __name__ == "__main__":
    main()
