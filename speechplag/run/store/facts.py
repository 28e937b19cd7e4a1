"""The names of the single values that a run keeps. A name is stored in lower case, so it cannot change."""

from enum import StrEnum, auto


class Fact(StrEnum):
    #: Random. It tells runs apart, and salts the tombstones.
    ID = auto()
    #: What the run was last scored with. PACKAGE is speechplag's version.
    SETTINGS, ITEMS, PACKAGE, PREVALENCE = auto(), auto(), auto(), auto()
    #: Lists of the columns of the exported tables.
    EXTRA_COLUMNS, FEATURE_NAMES = auto(), auto()
    #: The cursor of changes up to which the tables are written, and where the rows of each stand.
    EXPORTED, RESULTS_EDITION, FEATURES_EDITION, CANDIDATES_EDITION = auto(), auto(), auto(), auto()
    #: The frozen background or, after an erasure, the responses to fit it on again.
    BACKGROUND, BACKGROUND_SIGNATURE, BACKGROUND_MEMBERS = auto(), auto(), auto()
    #: The threshold for `scripted` with the estimated share, and the style model that they hold for.
    SCRIPTED_THRESHOLD, STYLE_MODEL = auto(), auto()
    #: The cohort's state, a token that changes with it, and what it says of the run.
    COHORT, COHORT_EDITION, COHORT_SPEAKERS, TASK_TEXTS = auto(), auto(), auto(), auto()
    #: Lists of the paths that an erasure must follow.
    BANKS_ADDED_TO, LATER_RUNS = auto(), auto()
    #: The review app's rules.
    DOUBLE_RATING, SHOW_NAMES = auto(), auto()
    #: The latest response from the API that waits to be scored, and why scoring last failed.
    LATEST_POSTED, SCORING_TROUBLE = auto(), auto()
