"""The chosen numbers of phrases and classes. A share is of the stream's words unless it says.

None depends on the language. `benchmarks.dialog` prints what each step is worth.
"""

# Word classes
SHAPE_WORDS = 10  # a shape must be shared by this many words, so that it gives none away
# Of a pair of classes and of a class. Smaller ones give fewer classes, in the bracket scorer too.
EXCHANGE_PRIORS = 0.3, 0.6
WORD_INERTIA = 2.0  # nats that a word must gain to leave its class
REVIEWED = 5000  # words, and phrases, that may change their class in one snapshot
TAGGER_CLUSTERS = 64

# Phrases
COLLOCATION = 0.6  # the normalised pointwise mutual information of two words in one phrase
MUTUAL = 0.6  # each word of a fixed pair has the other this often, so "turn off" is none
BOUND = 0.5  # a word is bound to what is beside it more often than this: "pm" to numbers,
CONTENT_BOUND = 0.35  # or than this, if it is a content word such as "march" in "march 3"
STOP_WORD_SHARE = 1e-2  # a word with more joins another only in a fixed pair
CONTENT_SHARE = 3e-3  # one with more is a preposition or the like, and starts no quantity
NAME_SHARE = 3e-4  # one with less may be part of a name,
NAME_RARE_NEIGHBOURS = 0.2  # if this share of its neighbours are rare words
SAME_COMPANY = 0.8  # the cosine of two sets of neighbours, at which they count as the same
WELL_SAMPLED = 40  # uses in the sample; with fewer, a member is judged by the trees' neighbours

# Classes
MOST_CLASSES = 1200
TOPIC_WEIGHT = 2  # a topic counts as much as the two neighbours together
LEAST_TOPICS = 24  # so that a few wordings, often repeated, still have one each
PRIOR_WORDS = 2500  # the prior is one count for a stream this long, and grows as its square root
SIZE_EXPONENT = 0.5  # a class's prior is this power of the number of its members
NEW_CLASS_BONUS = 2.0  # nats in favour of a new class for a new phrase
INERTIA = 12.0  # nats that a phrase must gain to leave the class that it was published in
ROOM = 2  # when all classes are taken, new phrases get this many times their share of them

# A profile is the words of the utterances in which a class is used
PROFILE_FLOOR = 0.1  # of its length, that a word must weigh to be listed
ENTRY_COSINE = 0.2  # with its profile, at which a named class takes a phrase,
DRIFT_COSINE = 0.5  # if its own members still have this one

# New phrases
SPELLING_CLASSES = 127  # the classes that read phrases never seen; `parse` takes time for each
OPEN_SHARE = 0.2  # of an open class's uses are rare words
MOST_PATTERNS = 20  # of codes, that a class lists

# A slot's members have a perplexity above these
SLOT_PERPLEXITY = 2
WORDING_PERPLEXITY = 6  # if it stands where verbs do, or has a favourite and needs a word after it
EVENNESS = 0.85  # a class has no favourite if its perplexity is this share of its members
PROMINENT = 0.05  # a short list of values has no favourite, and is in this share of utterances
