"""The tuned constants of rules. None depends on the language."""

MOST_RULES = 12  # of an intent
MOST_PARTS = 7  # of a rule
MOST_WILDCARDS = 3  # of a rule, as each multiplies the time that hassil may take
LONGEST_CHOICE = 5  # tokens; of an opening or a closing too
ROUNDS = 4  # of voting for new choices and parts
POWER = 0.5  # on a phrase's count: the lower, the more a long phrase beats a common one
FAINT = 0.01  # a share of the utterances that is too small to matter
OFTEN = 0.1  # a share that a rule must allow for: by an optional part, any words or a variant
STRAYS = 0.25  # the share of what any words match that may be unnamed, or in doubt
FILLER_INTENTS = 3  # that must have an opening or a closing
VARIANTS = 5  # the words that these may add to a rule's usual wording. A slot counts as two
MOST_EXAMPLES = 40  # public ones, of an intent
DRIFT = 0.2  # of an intent's utterances, before it is aligned again. Chance alone moves a tenth
