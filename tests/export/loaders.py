"""Each format's real loader, as a function from a file's bytes to "is this sentence accepted?"."""

import io
import re
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import hassil
import llguidance
import nltk
import pocketsphinx
import yaml

DICTIONARY = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"))
SRGS = "{http://www.w3.org/2001/06/grammar}"


@cache
def decoder():
    return pocketsphinx.Decoder(lm=None, dict=None, loglevel="FATAL")


def load_jsgf(content):
    return decoder().parse_jsgf(content).accept


def read_arpa(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.arpa")
        path.write_bytes(content)
        return pocketsphinx.NGramModel(decoder().config, decoder().logmath, str(path))


def arpa_logs(model, words):
    """The log10 probability of each word and of the end."""
    padded = ["<s>", *words, "</s>"]
    ngrams = (padded[max(end - 3, 0) : end + 1][::-1] for end in range(1, len(padded)))
    return [decoder().logmath.log_to_log10(model.prob(ngram)) for ngram in ngrams]


def load_arpa(content):
    model = read_arpa(content)
    return lambda text: all(
        decoder().logmath.log_to_log10(model.prob([word])) > -50 for word in text.split()
    )


def read_hassil(content):
    return hassil.Intents.from_yaml(io.StringIO(content.decode()))


def load_hassil(content):
    intents = read_hassil(content)
    return lambda text: hassil.recognize(text, intents) is not None


def load_gbnf(content):
    grammar = llguidance.grammar_from("gbnf", content.decode())
    matcher = llguidance.LLMatcher(llguidance.LLTokenizer("byte"), grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()

    def accepts(text):
        """As in generation: each byte must be in the mask."""
        run = matcher.deep_copy()
        for byte in text.encode():
            mask = run.compute_bitmask()
            assert not run.is_error(), run.get_error()
            if not mask[byte // 8] >> byte % 8 & 1:
                return False
            run.consume_token(byte)
        return run.is_accepting()

    return accepts


def load_nltk(content):
    grammar = nltk.PCFG.fromstring(content.decode())
    parser = nltk.LeftCornerChartParser(grammar)
    known = {word for rule in grammar.productions() for word in rule.rhs() if isinstance(word, str)}

    def accepts(text):
        words = []
        for word in text.split():
            if word in known:
                words.append(word)
            elif words[-1:] != ["<unk>"]:
                words.append("<unk>")
        if not known.issuperset(words):
            return False
        chart = parser.chart_parse(words)
        return any(chart.select(start=0, end=len(words), lhs=grammar.start(), is_complete=True))

    return accepts


def load_srgs(content):
    """No engine is to be had, so this follows section 2 of the specification."""
    grammar = ElementTree.fromstring(content)
    rules = {rule.get("id"): rule for rule in grammar.findall(f"{SRGS}rule")}

    @cache
    def by_first_word(choice):
        items = defaultdict(list)
        for item in choice:
            items[next(iter((item.text or "").split()), None)].append(item)
        return dict(items)

    def accepts(text):
        words = text.split()

        def tokens(characters, starts):
            run = (characters or "").split()
            return {at + len(run) for at in starts if words[at : at + len(run)] == run}

        def sequence(element, starts):
            starts = tokens(element.text, starts)
            for child in element:
                starts = tokens(child.tail, expand(child, starts)) if starts else starts
            return starts

        def expand(element, starts):
            if element.tag == f"{SRGS}one-of":
                firsts = {None, *(words[at] for at in starts if at < len(words))}
                items = (item for word in firsts for item in by_first_word(element).get(word, ()))
                return set().union(*(expand(item, starts) for item in items))
            if element.get("special") == "NULL":
                return starts
            if element.tag == f"{SRGS}ruleref":
                return set().union(*(rule(element.get("uri")[1:], at) for at in starts))
            ends = more = sequence(element, starts)
            while more and element.get("repeat") == "1-":
                more = sequence(element, more)
                ends = ends | more
            return ends

        @cache
        def rule(name, start):
            return sequence(rules[name], {start})

        return len(words) in rule(grammar.get("root"), 0)

    return accepts


_ANNOTATION = re.compile(r"\[([^\]]+)\]\(([^:)]+)\)")


def read_rasa(content):
    """Rasa is too heavy to install here. Gives (intent, text, entities) rows, and the lookups."""
    examples, lookups = [], {}
    for block in yaml.safe_load(content)["nlu"]:
        lines = [line.removeprefix("- ") for line in block["examples"].splitlines()]
        if "intent" in block:
            examples += [
                (block["intent"], _ANNOTATION.sub(r"\1", line), _ANNOTATION.findall(line))
                for line in lines
            ]
        else:
            lookups[block["lookup"]] = lines
    return examples, lookups


LOADERS = {
    "jsgf": load_jsgf,
    "arpa": load_arpa,
    "srgs": load_srgs,
    "hassil": load_hassil,
    "gbnf": load_gbnf,
    "nltk": load_nltk,
}
