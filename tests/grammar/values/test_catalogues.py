from random import Random

from ablstream.grammar.values.catalogues import Catalogues
from ablstream.text.sentences import Sentences


def slips(word):
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    found = {a + letter + b[drop:] for a, b in cuts for letter in ("", *"abc ") for drop in (0, 1)}
    return found | {a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1}


def test_matches_equal_brute_force():
    random = Random(0)

    def phrase(most):
        sizes = [random.randint(1, 4) for _ in range(random.randint(1, most))]
        return " ".join("".join(random.choices("abc", k=size)) for size in sizes)

    ways = list({phrase(3): 0 for _ in range(60)})
    index = Catalogues({"slot": {way: [way] for way in ways}})
    sentences = Sentences.from_words(phrase(7).split() for _ in range(300))
    expected = set()
    for base, words in zip(sentences.starts, sentences, strict=False):
        for stop in range(len(words) + 1):
            for start in range(stop):
                span = words[start:stop]
                odd = [at for at, word in enumerate(span) if word not in index.words]
                texts = {" ".join(span)}
                for at in odd[:1]:
                    texts = {" ".join([*span[:at], w, *span[at + 1 :]]) for w in slips(span[at])}
                    texts = {text for text in texts if len(text) > 4 and len(odd) == 1}
                expected |= {(base + stop, len(span), text) for text in texts.intersection(ways)}
    matches = index.find(
        sentences.text, [index.spell(str, "".__eq__, w) for w in sentences.words]
    ).tolist()
    assert {(stop, size, index.meanings[way]) for stop, size, _, way in matches} == expected
    assert [match[0] for match in matches] == sorted(match[0] for match in matches)
    assert len(expected) > 100
