"""Word errors of PocketSphinx on held-out flight requests, with four language models.

python -m benchmarks.speech DATA

Rewrites the table in docs/quality.md.
DATA holds trees/atis.mrg.gz. Needs the test extra, and flite to speak the requests.
"""

import argparse
import math
import random
import subprocess
import tempfile
import wave
from collections import Counter, defaultdict
from pathlib import Path

import nltk
import pocketsphinx

from ablstream import Engine, export_snapshot
from ablstream.abl.treebank import read_treebank
from ablstream.export.words.dictionary import read_dictionary
from ablstream.text.tokenizer import Tokenizer
from benchmarks.pages import fill, table

DICTIONARY = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"))
SILENCE = bytes(2 * 3200)  # 0.2 s at 16 kHz
Words = list[str]


def split_corpus(data: Path, count: int) -> tuple[list[Words], list[Words]]:
    """Test sentences are new, and can be spoken: all their words are in the dictionary."""
    sentences = [list(tree.words) for tree in read_treebank(data / "trees" / "atis.mrg.gz")]
    known = set(read_dictionary(DICTIONARY, Tokenizer()).values())
    speakable = sorted({tuple(words) for words in sentences if known.issuperset(words)})
    test = random.Random(0).sample(speakable, count)
    return [words for words in sentences if tuple(words) not in test], list(map(list, test))


def plain_trigrams(sentences: list[Words], discount: float = 0.75) -> bytes:
    """The usual baseline: interpolated Kneser-Ney on the words themselves."""
    counts: list[Counter[tuple[str, ...]]] = [Counter(), Counter(), Counter()]
    for words in sentences:
        counts[2].update(nltk.trigrams(["<s>", *words, "</s>"]))
        counts[1]["<s>", words[0]] += 1
    counts[1].update(trigram[1:] for trigram in counts[2])
    counts[0].update(bigram[1:] for bigram in counts[1])
    chances = {word: count / counts[0].total() for word, count in counts[0].items()}
    chances[("<s>",)] = 1e-99
    backoffs: defaultdict[tuple[str, ...], float] = defaultdict(float)
    for level in counts[1:]:
        totals: Counter[tuple[str, ...]] = Counter()
        for ngram, count in level.items():
            totals[ngram[:-1]] += count
        for ngram in level:
            backoffs[ngram[:-1]] += discount / totals[ngram[:-1]]
        for ngram, count in level.items():
            own = (count - discount) / totals[ngram[:-1]]
            chances[ngram] = own + backoffs[ngram[:-1]] * chances[ngram[1:]]
    levels = {n: sorted(ngram for ngram in chances if len(ngram) == n) for n in (1, 2, 3)}
    lines = ["\\data\\", *(f"ngram {n}={len(ngrams)}" for n, ngrams in levels.items())]
    for n, ngrams in levels.items():
        lines.append(f"\n\\{n}-grams:")
        for ngram in ngrams:
            backoff = f" {math.log10(backoffs.get(ngram, 1)):.4f}" if n < 3 else ""
            lines.append(f"{math.log10(chances[ngram]):.4f} {' '.join(ngram)}{backoff}")
    return "\n".join([*lines, "\n\\end\\\n"]).encode()


def general_words() -> bytes:
    """As in the recipe: the dictionary's words, by their chance in PocketSphinx's own model."""
    decoder = pocketsphinx.Decoder(loglevel="FATAL")
    model, words = decoder.get_lm(), read_dictionary(DICTIONARY, Tokenizer()).values()
    return "\n".join(sorted(words, key=lambda word: -model.prob([word]))).encode()


def speak(words: Words, path: Path) -> bytes:
    subprocess.run(["flite", "-voice", "slt", "-t", " ".join(words), "-o", path], check=True)
    with wave.open(str(path)) as audio:
        return SILENCE + audio.readframes(audio.getnframes()) + SILENCE


def word_errors(model: Path, test: list[Words], recordings: list[bytes]) -> int:
    decoder = pocketsphinx.Decoder(lm=str(model), loglevel="FATAL")
    errors = 0
    for words, recording in zip(test, recordings, strict=True):
        decoder.start_utt()
        decoder.process_raw(recording, full_utt=True)
        decoder.end_utt()
        heard = decoder.hyp()
        errors += nltk.edit_distance(words, heard.hypstr.split() if heard else [])
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--utterances", type=int, default=100)
    arguments = parser.parse_args()

    train, test = split_corpus(arguments.data, arguments.utterances)
    with Engine() as engine:
        engine.learn(" ".join(words) for words in train)
        snapshot = engine.publish()
    with tempfile.TemporaryDirectory() as folder:
        words, plain, ours, wider = (Path(folder, name) for name in ("0", "1", "2", "3"))
        words.write_bytes(general_words())
        plain.write_bytes(plain_trigrams(train))
        for path, vocabulary in ((ours, None), (wider, words)):
            export = export_snapshot(snapshot, "arpa", dictionary=DICTIONARY, vocabulary=vocabulary)
            path.write_bytes(export.content)
        models = {
            "PocketSphinx's default": Path(pocketsphinx.get_model_path("en-us/en-us.lm.bin")),
            "The `arpa` export": ours,
            "The same with `--vocabulary`, as in the recipe": wider,
            "Plain trigrams from the same text": plain,
        }
        recordings = [speak(words, Path(folder, "speech.wav")) for words in test]
        errors = {name: word_errors(path, test, recordings) for name, path in models.items()}
    spoken = sum(map(len, test))
    rows = [[name, count, f"{count / spoken:.1%}"] for name, count in errors.items()]
    caption = f"{len(train):,} requests learned; {len(test)} others spoken, with {spoken:,} words."
    fill("quality.md", speech=f"{caption}\n\n{table(['Model', 'Word errors', 'Rate'], rows)}")


if __name__ == "__main__":
    main()
