"""Fit the weights behind `confidence`, and write them into the package.

python -m benchmarks.fit_confidence DATA [--without NAME...]

DATA holds dialog/ and bots/. Each corpus is taught in several ways, as people would teach it.
"""

import argparse
import gzip
import json
import random
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from ablstream.grammar.assistant import SIGNALS
from ablstream.grammar.linear import STEP
from ablstream.learn.answers import Answer
from ablstream.learn.assistant.calibration import Calibration
from ablstream.learn.assistant.examples import typical_of
from ablstream.learn.assistant.learner import AssistantLearner
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.composer import Composer
from ablstream.learn.edits import Edits
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.model import Learner, Model, Previous
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.index import Index

CORPORA = ["snips", "hwu64", "clinc150", "sgd", "calls_finance"]
BOTS = ["powerplay11", "sofmattress"]
FOREIGN, DOUBLE = 0.2, 0.05  # such utterances for each ordinary one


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


def learned(stream, tokenizer):
    index = Index()
    index.add(Sentences.from_words(answer.words for answer in stream))
    return Learner(tokenizer, IntentIds()).learn(index.evidence(), Previous(), None, Edits())


def asked(model, stream, count):
    composer, answer_for, answers = Composer(model), {a.words: a for a in stream}, []
    while len(answers) < count:
        composer.compose(Edits(), answers, 1)
        questions = composer.suggest(Edits(), answers, 50 if len(answers) < 200 else 400)
        answers = answers + [answer_for[tuple(words)] for words in questions]
    return answers


def named(model, intent_of, count):
    """The commonest discovered intents' examples, under their commonest labels."""
    snapshot, examples = Composer(model).compose(Edits(), [], 1), defaultdict(list)
    for label in list(snapshot.grammar.intents)[:count]:
        chosen = typical_of(label, snapshot, model.utterances.anonymous)
        own = list(map(tuple, model.utterances.sentences.take(chosen)))
        examples[Counter(map(intent_of.get, own)).most_common(1)[0][0]] += own
    return examples


def some_of_each(answers, names, count):
    taken = Counter()
    for answer in answers:
        taken[answer.intent] += 1
        if answer.intent in names and taken[answer.intent] <= count:
            yield answer


def trial(title, weight, model, stream, answers, probes, examples=None):
    lessons = Lessons.gather(list(answers), examples or {}, model.utterances)
    learner = AssistantLearner(lessons, model.utterances, model.segmenter, model.discovery)
    return Trial(title, weight, learner, model, {a.words: a.intent for a in stream}, probes)


def corpus_trials(data, name):
    tokenizer, rng = Tokenizer("whitespace"), random.Random(0)
    stream, test = (read(data / f"dialog/{name}.{part}", tokenizer) for part in ("train", "test"))
    intent_of = {answer.words: answer.intent for answer in stream}
    test = [answer for answer in rng.sample(test, len(test)) if answer.words not in intent_of]
    lines = gzip.decompress((data / "dialog/out_of_scope.txt.gz").read_bytes()).decode()
    foreign = [Answer(tuple(line.split()), None, None) for line in lines.splitlines()]
    pairs = zip(test[:500], test[1:], strict=False)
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
        ("200 asked", 3, answers[:200]),
        ("1000 asked", 1, answers),
        ("some intents", 1, (answer for answer in answers[:200] if answer.intent in most)),
        ("written", 0.5, some_of_each(written, most, 5)),
        ("few", 0.3, some_of_each(shuffled, most[:3], 3)),
    ):
        yield trial(f"{name}: {title}", weight, model, stream, chosen, probes)
    for count in (3, 40):
        examples = named(model, intent_of, count)
        yield trial(f"{name}: {count} named", 0.5, model, stream, [], probes, examples)
    empty, own = learned([], tokenizer), list(some_of_each(shuffled, most, 8))
    yield trial(f"{name}: no stream", 1, empty, [], own, probes)
    yield trial(
        f"{name}: few, no stream", 0.3, empty, [], some_of_each(shuffled, most[:3], 3), probes
    )
    yield trial(f"{name}: other stream", 0.5, learned(elsewhere, tokenizer), [], own, probes)


def bot_trials(data, name):
    tokenizer = Tokenizer()
    answers, queries = (read(data / f"bots/{name}.{part}", tokenizer) for part in ("train", "test"))
    for title, stream in (("alone", []), ("live", queries)):
        model = learned(stream, tokenizer)
        yield trial(f"{name}: {title}", 2, model, stream, answers, [(queries, 1)])


def regress(cases):
    """Logistic regression on (signals, right, total weight) groups. The last signal is a bias."""
    signals, right, totals = zip(*cases, strict=True)
    weights = np.concatenate(
        [np.full(len(r), w / len(r)) for r, w in zip(right, totals, strict=True)]
    )
    model = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky")
    return model.fit(np.vstack(signals), np.concatenate(right), 100 * weights).coef_[0].round(3)


def label_cases(trials):
    for each in trials:
        if each.intent_of and (labelling := each.learner.labelling):
            meant = [each.intent_of[tuple(words)] for words in each.model.utterances.sentences]
            found = np.array(each.learner.lessons.names)[labelling.names[:, 0]]
            signals = np.pad(labelling.signals, ((0, 0), (0, 1)), constant_values=1)
            yield signals, found == np.array(meant), each.weight


def confidence_cases(each, calibration):
    learner, model = each.learner, each.model
    names, classifier = np.array(learner.lessons.names), model.discovery.classifier
    assistant, priors = learner.fit(np.arange(len(names)), calibration), learner.priors(calibration)
    for answers, weight in each.probes:
        typed = meant = Sentences.from_words(answer.words for answer in answers)
        found, scores = None, np.zeros(len(typed), np.float32)
        if classifier:
            sequences = model.sequences.result()[0]
            meant = sequences.correct(typed)
            found = classifier.features.of(meant, model.segmenter.segment(meant))
            scores = sequences.score(meant)
        guesses = assistant.guess(typed, found, scores)
        best = guesses.names[:, 0]
        signals, trust = (
            np.hstack([guesses.signals, priors[best]]),
            assistant.trust[best, None] * STEP,
        )
        right = (names[best] == np.array([answer.intent for answer in answers])) & (best >= 0)
        yield np.hstack([(1 - trust) * signals, trust * signals]), right, weight * each.weight


def fit(trials):
    labels = regress(label_cases(trials))
    draft = Calibration(labels, np.zeros((2, len(SIGNALS) + 3)))
    cases = [case for each in trials for case in confidence_cases(each, draft)]
    return Calibration(labels, regress(cases).reshape(2, -1))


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
