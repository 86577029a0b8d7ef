"""Words that claim nothing that a photo could contradict. Any other word of a sentence needs evidence.

The list is model-written, and was taken from no data set.
"""

import re

_GRAMMAR = """
    a an the this that these those some any all both each every other another no not none one two much many
    more most few little less such own same several enough i me my mine myself we us our ours ourselves you
    your he him his himself she her herself it its itself they them their themselves who whom whose what
    which when where why how there here everyone everybody everything everywhere someone something somewhere
    anyone anything nobody nothing and but or nor so as if than then though although while because since
    until once whether about above across after against along among around at away back before behind beside
    between by down during for from in inside into like near next of off on onto out outside over past
    through throughout to together toward towards under up upon with within without am is are was were be
    been being have has had do does did done can could will would shall should may might must cannot couldn
    didn wasn weren wouldn don hadn won t s d ll re ve m very too also just even still only quite rather
    really truly almost always never ever again already soon later finally eventually meanwhile afterwards
    afterward yet well far further ahead else especially course simply definitely certainly absolutely
    hardly nearby
"""
_TIME = """
    time day week weekend year hour minute moment today tomorrow tonight yesterday morning afternoon evening
    night first second last final early late long start begin began begun beginning end ending finish
    continue while break stop pause turn chance part lot bit plenty rest way thing place spot side whole
    full half
"""
_PEOPLE = """
    friend family guest everyone folk guy lady group company relative neighbor neighbour pal buddy crew host
    man men woman women people person couple kid child children boy girl mom dad mother father parent
    brother sister son daughter husband wife partner aunt uncle cousin grandma grandpa grandmother
    grandfather
"""
_VERBS = """
    go went gone come came get got gotten make made take took taken give gave given keep kept let put bring
    brought see saw seen look watch notice find found discover admire enjoy love want wish hope need try
    decide plan know knew known think thought believe remember forget forgot feel felt seem wait stay leave
    left arrive head visit explore join gather meet met spend spent share show showed shown help use say
    said tell told talk chat catch caught celebrate appreciate miss manage happen become became add mean
    meant pass stand stood wander stroll return welcome greet capture prepare resist check learn impress
    amaze move remind
"""
_FEELINGS = """
    good great best better nice fine lovely beautiful pretty gorgeous stunning wonderful amazing incredible
    fantastic perfect special favorite favourite happy glad proud excited exciting eager ready tired busy
    quiet calm peaceful relaxed lively cheerful friendly lucky grateful thankful sad solemn nervous curious
    serious interesting impressive delicious tasty sweet fun joy pride smile laughter laugh mood spirit
    heart memory surprise treat hit highlight success blast sight view scenery scene atmosphere energy trip
    adventure event occasion celebration experience life world home worth sure true real new big right hard
    easy close dear beauty breathtaking unforgettable memorable delight thrill pleased content cute charming
    warm photo picture attention effort idea reason care happiness happily proudly eagerly
"""
_ABSTRACT = re.compile(r"\w{3,}(ness|ment|ity|ship|ance|ence|ation|ly)$")


def root(word: str) -> str:
    """One form for a word's regular inflections: "dance", "danced" and "dancing" all give "danc"."""
    bare = re.sub(r"(?<=\w{3})(ing|ed|(?<!s)s)$", "", word.lower())
    return re.sub(r"(?<=\w{2})(?:(\w)\1|ie?|[ey])$", lambda found: found[1] or "", bare)


_PLAIN = frozenset(map(root, f"{_GRAMMAR} {_TIME} {_PEOPLE} {_VERBS} {_FEELINGS}".split()))


def is_plain(word: str) -> bool:
    return root(word) in _PLAIN or _ABSTRACT.match(word.lower()) is not None
