"""Function words, which WordNet would misread: "was" as Washington, "it" as information technology."""

_WORDS = """
a about above across after again against all almost along already also although always am among an and
another any anybody anyone anything are around as at be because been before behind being below beside
besides between beyond both but by can could did do does doing done down during each either else even
ever every everybody everyone everything few for from further had has have having he her here hers herself
him himself his how however i if in inside into is it its itself just least less like many may me might
mine more most much must my myself near neither never no nobody none nor not nothing now of off often oh
okay on once one ones only onto or other others our ours ourselves out outside over own per quite rather
same shall she should since so some somebody someone something somewhere still such than that the their
theirs them themselves then there therefore these they this those though through thus till to too toward
towards under unless until up upon us very was we well were what whatever when where whether which while
who whom whose why will with within without would yeah yes yet you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_WORDS.split())
