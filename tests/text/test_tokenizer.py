import random

import pytest

from ablstream.text.admission import admit
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import Tokenizer, join_words


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("Sail to  Bergen!", "sail to bergen"),
        ("ZU\u0308RICH\u00a0Straße", "zürich strasse"),
        ("we’re “late”, aren't we?", "we're late aren't we"),
        ("İzmir'e git", "izmir'e git"),
        ("r&b at 9:45 for $1,200.50, or 20% off c++", "r&b at 9:45 for $1,200.50 or 20% off c++"),
        ("休息15分钟。", "休 息 15 分 钟"),
        ("मुझे चाय चाहिए।", "मुझे चाय चाहिए"),
        ("ไปที่นั่น", "ไ ป ที่ นั่ น"),
        ("co\u00adoperate\u200bnow 👍🏽", "cooperate now 👍🏽"),
        ("?!", ""),
        ("\x1b[1;32mall green\x1b[0m", "all green"),
        ("mail Kim.Lee+x@mail.example.org.", "mail <email>"),
        ("发到kim@example.org吧", "发 到 <email> 吧"),
        ("mail 20255501@example.org", "mail <email>"),
        ("open HTTPS://example.org/a?b=1 now", "open <url> now"),
        ("open www.example.de or example.de/me or example.com", "open <url> or <url> or <url>"),
        ("call +44 (0)20 7946 0958 today", "call <number> today"),
        ("call 555\u20110199, or 555.0199", "call <number> or <number>"),
        ("card 5500  0000\u00a00000 0004", "card <number>"),
        ("iban DE89370400440532013000", "iban de <number>"),
        ("رقمي ٠١٢٣٤٥٦٧٨٩", "رقمي <number>"),
        ("on 2027-03-01 or 1/3/2027", "on 2027-03-01 or 1/3/2027"),
        ("may 27 2027 10:30 flight 123456", "may 27 2027 10:30 flight 123456"),
        ("call <number>", "call <number>"),
    ],
)
def test_words(typed, words):
    assert Tokenizer().split(typed) == words.split()
    assert list(Tokenizer().number([typed, typed])) == [words.split()] * 2
    assert Tokenizer().split(join_words(words.split())) == words.split()


def test_whitespace_gives_one_token_a_word_masked_or_not():
    typed = "Call (202) 555 0199, or <kim@example.org> ? \u200b"
    masked = ["call", "<number>", "<number>", "<number>", "or", "<email>", "?", "\u200b"]
    assert Tokenizer("whitespace").split(typed) == masked
    assert Tokenizer("whitespace", mask=False).split(typed) == typed.lower().split()


def test_offsets_are_in_the_text_as_typed():
    typed = "  GROSSE Straße: 202 555 0199 in Zu\u0308rich"
    spans = [typed[start:end] for _, start, end in Tokenizer().locate(typed)]
    assert spans == ["GROSSE", "Straße", "202 555 0199", "in", "Zu\u0308rich"]


@pytest.mark.parametrize("name", ["unicode", "whitespace"])
@pytest.mark.parametrize("mask", [True, False])
def test_a_batch_is_split_like_its_texts_one_by_one(name, mask):
    rng = random.Random(1)
    parts = [*"aB1 .@-:'’+\n\x1f\u0301\u200d\u2028ß去ี🙂<", "555", "  ", "www.", ".com", "://"]
    texts = ["".join(rng.choices(parts, k=rng.randint(0, 14))) for _ in range(3000)]
    tokenizer = Tokenizer(name, mask)
    assert list(tokenizer.number(texts)) == [tokenizer.split(text) for text in texts]
    if name == "whitespace":
        assert list(tokenizer.number(texts).lengths) == [len(text.split()) for text in texts]


def test_records_past_a_limit_are_rejected_in_place():
    texts = ["fine", "é" * 32_769, "w " * 2001, "\ud800", "", "w " * 2000]
    sentences, rejections = admit(Batch(texts), Tokenizer())
    assert list(sentences.lengths) == [1, 0, 0, 0, 0, 2000]
    assert [(r.record, r.reason) for r in rejections] == [
        (1, "too_large"),
        (2, "too_many_words"),
        (3, "invalid_utf8"),
    ]
