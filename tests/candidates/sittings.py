"""Two small simulated sittings: five tasks, three centres, and a preparation school near one of them."""

from tests.run.helpers import honest

TASKS = {
    "hobby": "Describe something that you like to do in your free time.",
    "city": "Is it better to live in a city or in the country?",
    "journey": "Talk about a journey that you remember well.",
    "teacher": "Describe a teacher who has helped you.",
    "future": "What would you like to be doing in ten years?",
}
BANK = {
    "pottery": "My favourite pastime is pottery, which I discovered in a draughty workshop behind my aunt's "
    "bakery. Centring a lump of wet clay demands patience, steady wrists and a tolerance for failure, and "
    "glazing each lopsided bowl teaches me to welcome surprises from the kiln.",
    "ferry": "The journey I remember best was an overnight ferry across a stormy strait. Drivers played "
    "dominoes in the canteen, suitcases slid along the corridors, and at daybreak a row of volcanic islands "
    "rose from the mist like sleeping whales.",
}
SCHOOL_CITY = (
    "Living downtown resembles owning a season ticket to civilisation, because trams, libraries and midnight "
    "pharmacies wait on every corner, whereas a remote hamlet offers nothing but muddy lanes, suspicious "
    "geese and a bus that arrives on alternate Thursdays."
)
SCHOOL_TEACHER = (
    "Our chemistry mistress wore purple goggles and kept a tortoise beside the fume cupboard. Whenever an "
    "experiment exploded she clapped, swept up the splinters, and insisted that curiosity outranks tidiness "
    "in any laboratory worth its funding."
)
NEW_FUTURE = (
    "A decade from today I intend to manage an orchard of heritage pears on a terraced hillside, pressing "
    "cider in autumn, grafting saplings in spring, and lecturing bored apprentices about the wickedness of "
    "aphids beneath a rusty weathervane."
)
#: Every name holds "quux", so that a leak is easy to see.
CENTRES = {
    "Harbour": ["Quux-H1", "Quux-H2", "Quux-H3", "Quux-H4", "Quux-H5", "Quux-H6", "Quux-H7"],
    "Hill": ["Quux-L1", "Quux-L2", "Quux-L3", "Quux-L4", "Quux-L5", "Quux-L6", "Quux-L7"],
    "Market": ["Quux-M1", "Quux-M2", "Quux-M3", "Quux-M4", "Quux-M5", "Quux-M6", "Quux-M7"],
}
RETAKER, PAIR = "Quux-H1", ("Quux-H2", "Quux-H3")
_RECITED = {
    "january": {
        (RETAKER, "hobby"): BANK["pottery"],
        (RETAKER, "journey"): BANK["ferry"],
        **{(speaker, "city"): SCHOOL_CITY for speaker in PAIR},
        **{(speaker, "teacher"): SCHOOL_TEACHER for speaker in PAIR},
        ("Quux-M1", "hobby"): BANK["pottery"],
    },
    "february": {
        **{(speaker, "hobby"): BANK["pottery"] for speaker in (RETAKER, "Quux-H4", "Quux-H5", "Quux-H6")},
        **{(speaker, "future"): NEW_FUTURE for speaker in ("Quux-H6", "Quux-H7")},
        ("Quux-H4", "city"): SCHOOL_CITY,
    },
}


def sitting(month):
    """Each centre's first three candidates in January, and the other four and `RETAKER` in February."""
    rows = []
    for centre, speakers in CENTRES.items():
        present = speakers[:3] if month == "january" else [RETAKER] * (RETAKER in speakers) + speakers[3:]
        for speaker in present:
            for task in TASKS:
                # Honest answers are too short to be judged for their style.
                text = _RECITED[month].get((speaker, task)) or honest((month, speaker, task), 36)
                cells = {"speaker": speaker, "item": task, "form": month[:3], "Centre": centre}
                rows.append({"id": f"{speaker}/{task}", "transcript": text} | cells)
    return rows
