import random

import pytest

from ablstream.text.admission import admit
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import Tokenizer, join_words


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("Sail to  Bergen!", "sail to bergen"),
        ("ZU\u0308RICH\u00a0Straße", "zürich straße"),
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
        ("my card is 4000, 1234, 5678, 9010", "my card is <number>"),
        ("my card is 4000,1234,5678,9010.", "my card is <number>"),
        ("202, 555, 0188 or 202;555;0188", "<number> or <number>"),
        ("card 4000 / 1234 / 5678 / 9010", "card <number>"),
        ("card 4010 - 1230 - 5670 - 9010", "card <number>"),
        ("pin 4 8 2 9 or 4, 8, 2, 9, or 0 0 0 0", "pin <number> or <number> or <number>"),
        ("die pin ist 48 29 13.", "die pin ist <number>"),
        ("count 1 2 3 4, then 10 20 30", "count 1 2 3 4 then 10 20 30"),
        ("at 7 30 2 people or 10:30 12 45", "at 7 30 2 people or 10:30 12 45"),
        ("卡号4000，1234，5678", "卡 号 <number>"),
        ("dial 5, 5, 5, 0, 1, 9, 9 or 2345-6789", "dial <number> or <number>"),
        ("tel 06.12.34.56.78 or 555 - 0199 or 555 - 1234", "tel <number> or <number> or <number>"),
        ("card 4000-5000-6000-7000 or 4000 12 2027 5678 90", "card <number> or <number>"),
        ("(415) 550-1200 or 1 415 300 1234", "<number> or <number>"),
        ("born 03/04/1985 555 0199", "born 03/04/1985 <number>"),
        ("at 10:30 555 0199", "at 10:30 <number>"),
        ("freezer to -18 degrees, not \u221218 or (+4)", "freezer to -18 degrees not -18 or +4"),
        ("调到-18度", "调 到 -18 度"),
        ("add .5 or -.5, then stop.5 more...3", "add .5 or -.5 then stop.5 more 3"),
        ("make it 20°C, 20°, 20 °F or 20℃", "make it 20°c 20° 20 °f or 20℃"),
        ("50 %, %50, 20€, 20 € or -$5", "50 % %50 20€ 20 € or -$5"),
        ("what is 300 + 20", "what is 300 + 20"),
        ("what is 300 - 20", "what is 300 - 20"),
        ("8 * 2 / 4 = 2^2 × 1, x>5 or <3", "8 * 2 / 4 = 2^2 × 1 x>5 or <3"),
        ("300+20 or 300*20 or 9am – 5pm or $5 - $9", "300+20 or 300*20 or 9am - 5pm or $5 - $9"),
        ("- play rock & roll - now / *later* --5", "play rock & roll now later 5"),
        ("ΚΟΥΖΊΝΑΣ Işık IŞIK Dreißig", "κουζίνας ışık ışık dreißig"),
    ],
)
def test_words(typed, words):
    assert Tokenizer().split(typed) == words.split()
    assert list(Tokenizer().number([typed, typed])) == [words.split()] * 2
    assert Tokenizer().split(join_words(words.split())) == words.split()


@pytest.mark.parametrize(
    "typed",
    [
        "a table on 03/04/2027 7 pm",
        "03.04.2027 19 uhr",
        "2027-03-01 10:30 4 people",
        "may 27 2027 7 pm",
        "pay 12500.50",
        "pay 12500,50 or 1,250,000.75 or 1.250.000 or 2500000",
        "1000-2000 euros",
        "1000 - 2000 or 1990-1995 or 1,000-2,000 or 12.50-125.50",
        "what is 4567 - 123",
        "from 03/04/2027 - 05/04/2027",
    ],
)
def test_dates_amounts_and_ranges_stay_words(typed):
    assert Tokenizer().split(typed) == typed.split()


def test_lists_of_ordinary_numbers_stay_words():
    for typed in ("rooms 101, 102, 103", "100, 200, 500", "in 2019, 2021", "may 3, 2027, 10 am"):
        assert Tokenizer().split(typed) == typed.replace(",", "").split()


def test_variants_are_written_as_the_known_words_are():
    tokenizer = Tokenizer().knowing(["dreißig", "ışık", "κουζίνας", "strasse", "sık", "sik"])
    typed = "DREISSIG işik κουζίνασ Straße sık sik Füße"
    words = ["dreißig", "ışık", "κουζίνας", "strasse", "sık", "sik", "füße"]
    assert tokenizer.split(typed) == tokenizer.respell(typed.lower()).split() == words
    for count in (1, 20):
        numbered = tokenizer.number([typed, "dreißig"] * count)
        assert list(numbered) == [words, ["dreißig"]] * count
        assert len(set(numbered.words)) == len(numbered.words)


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
    parts = [
        *"aB1 .@-:'’+,?/*(=&%°$٣\u00a0\u2013\n\x1f\u0301\u200d\u2028ß去ี🙂<",
        "555",
        "5 55 ",
        "  ",
        "www.",
        ".com",
        "://",
        " - ",
    ]
    texts = ["".join(rng.choices(parts, k=rng.randint(0, 14))) for _ in range(3000)]
    tokenizer = Tokenizer(name, mask)
    assert list(tokenizer.number(texts)) == [tokenizer.split(text) for text in texts]
    assert all(list(tokenizer.number([t])) == [tokenizer.split(t)] for t in texts)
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
