"""The tuned constants of phrases and classes. A share is of the stream's words unless it says.

None depends on the language. docs/classes.md shows what each step is worth.
"""

# Word classes
SHAPE_WORDS = 10  # a shape must be shared by this many words, so that it gives none away
WORD_INERTIA = 2.0  # nats that a word must gain to leave its class

# Phrases
REPEATS = 10  # of one utterance, that count towards such a share
COLLOCATION = 0.6  # the normalised pointwise mutual information of two words in one phrase
MUTUAL = 0.6  # each word of a fixed pair, however common, has the other beside it this often
COMMON = 1e-2  # a word with more of the stream than this joins only in a fixed pair
CONTENT = 3e-3  # one with more than this is a preposition or the like, and ends no value
NAME = 3e-4  # one with less than this may be part of a name,
NAME_COMPANY = 0.2  # if this share of its neighbours are rare words
NUMERIC = 0.25  # a word class with this share of numerals holds number words too: "seven"
BOUND = 0.5  # a word is bound to what is beside it this often: "pm" to numbers
LEADING = 0.35  # or this often, if it is a content word such as "march" in "march 3",
PLAIN = 0.1  # and if this share of those numbers are not private codes
ENDING = 0.02  # a unit of measure ends this share of its utterances; "of" does not
SUBSTITUTE = 0.75  # the overlap of a phrase's neighbours with those of a word class of values,
VARIED = 1.9  # which has more words than this, counting by perplexity
LONGEST_SUBSTITUTE = 4  # words
NEARLY = 0.9  # a published phrase stays with this part of a threshold, and so does not flicker
WELL_SAMPLED = 40  # uses in the sample; with fewer, a member is judged by the trees' neighbours

# Classes
MOST_CLASSES = 1200
TOPIC_WEIGHT = 2  # a topic counts as much as the two neighbours together
LEAST_TOPICS = 24  # so that a few wordings, often repeated, still have one each
SAME_COMPANY = 0.8  # the cosine of two words' company at which they start only one topic
PRIOR_WORDS = 2500  # the prior is one count for a stream this long, and grows as its square root
HERDING = 0.5  # the pull of a class with many members, which keeps strays out of that of "the"
BOLDNESS = 2.0  # nats in favour of a new class for a new phrase
ALIKE = 0.75  # the overlap of neighbours, beyond chance, at which two classes unite,
SHARED_TOPICS = 0.25  # if their topics overlap this much
INERTIA = 8.0  # nats that a phrase must gain to leave the class that it was published in,
INERTIA_A_USE = 0.2  # and so much more for each use
ROOM = 2  # when all classes are taken, new phrases get this many times their share of them
PROFILE_WORDS = 16  # remembered of the utterances in which a class is used
LIKE_PROFILE = 0.2  # the cosine with those at which a named class takes a phrase,
SAME_USE = 0.5  # if its own members still have this cosine with them

# New phrases
SPELLING_CLASSES = 127  # the classes that read phrases never seen; `parse` takes time for each
SELDOM = 6  # members used this seldom show what a class's new phrases will be like,
SELDOM_NOVELTY = 0.1  # and each stands for this many of them
OPEN_SHARE = 0.2  # of an open class's uses are rare words

# Slots, by how many values they have, counting by perplexity
SLOT_VALUES = 2.5
WORDING_VALUES = 6  # if the class has a favourite and needs something after it, or opens utterances
HEADING_VALUES = 12  # if it stands where the language puts its verbs
PROMINENT = 0.05  # a short list of values has no favourite, and is in this share of utterances
EVEN = 0.85  # a class has no favourite if its perplexity is this share of its members
COMPLETE = 0.05  # it needs nothing after it if this share of its uses end the utterance
