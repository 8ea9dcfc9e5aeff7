from ablstream.grammar.hashing import hash_utterances, hash_whole
from ablstream.text.sentences import Sentences
from ablstream.trees.index import Index

SENTENCES = Sentences.from_words([["fly", "to", "rome"], ["stop"]])


def test_the_hashes_that_snapshots_and_states_store_stay_the_same():
    assert hash_utterances(SENTENCES).tolist() == [760748173963584792, 8498675786137763356]
    assert hash_whole(SENTENCES).tolist() == [3203131796601956201, 5812185710132680473]


def test_the_hashes_that_evidence_stores_stay_the_same():
    index = Index()
    index.add(SENTENCES)
    assert set(index.evidence().sample_hashes.tolist()) == {7987909318005931254, 118397968137249009}
