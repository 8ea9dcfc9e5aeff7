"""What is usually fitted to a few labels: logistic regression for intents, and a CRF for slots."""

import re
from tempfile import TemporaryDirectory

import pycrfsuite
from sklearn.decomposition import KernelPCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def classify(labelled, texts):
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    # The best weights lie in the span of the examples, so keeping only that just saves time.
    model = make_pipeline(letters, KernelPCA(), LogisticRegression(C=100, max_iter=300))
    model.fit([a["text"] for a in labelled], [a["intent"] for a in labelled])
    return model.predict(texts).tolist()


def tag(labelled, texts):
    """A chain CRF over BIO tags, with each word's affixes, shape and neighbours."""
    trainer, tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    trainer.set_params({"c1": 0.02, "c2": 0.02, "max_iterations": 60})
    for answer in labelled:
        tags = []
        for word in re.finditer(r"\S+", answer["text"]):
            inside = [s for s in answer["slots"] if s["start"] <= word.start() < s["end"]]
            tags += ["IB"[s["start"] == word.start()] + s["name"] for s in inside] or ["O"]
        trainer.append(word_features(answer["text"]), tags)
    with TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
        return [spans_of(tagger.tag(word_features(text))) for text in texts]


def word_features(text):
    words = ["", "", *text.split(), "", ""]
    return [
        ["bias", f"p={word[:3]}", f"s={word[-3:]}", "d=" + re.sub(r"\d", "9", word)]
        + [f"{offset}={words[at + offset]}" for offset in range(-2, 3)]
        for at, word in enumerate(words[2:-2], 2)
    ]


def spans_of(tags):
    spans = []
    for at, each in enumerate(tags):
        if each[0] == "I" and spans and spans[-1][1:] == [at, each[1:]]:
            spans[-1][1] += 1
        elif each != "O":
            spans.append([at, at + 1, each[1:]])
    return spans
