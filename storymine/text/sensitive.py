"""Words that would state a person's ethnicity, religion, health or sexuality.

No seen word says such a thing, but a language model may add one. It may write them only if they are required.
"""

_WORDS = """
    african arab asian caucasian chinese hispanic indian japanese korean latina latino mexican ethnic
    immigrant
    buddhist catholic christian hindu jewish mormon muslim protestant sikh atheist devout religious
    autistic cancer dementia depressed disabled disability handicapped illness obese overweight pregnant
    bisexual gay homosexual lesbian queer transgender
"""
SENSITIVE = frozenset(word + ending for word in _WORDS.split() for ending in ("", "s"))
