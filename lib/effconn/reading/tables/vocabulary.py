"""What a column's name suggests that it is.

A sure name, such as "date" or "subject", settles it. A likely one, such as "t" or "run", may belong to a
node, so the values must bear it out.
"""

import re
from functools import lru_cache

SAVED_INDEX = "saved index"
SURE_TIME = r"times?|time ?stamp|time ?point|dates?|date ?time|yyyymm(dd)?|zeit|datum|year"
SUBJECT = r"subject|subj|participant|patient"
SURE_TRIAL = rf"(trial|{SUBJECT}|session|replicate)( ?(id|no|num|number|index))?"
TIME = (
    rf"{SURE_TIME}|t|ms|doy|(quarter|month|week|day|hour|minute|second)s?|(time)?step|frame|tick|period"
    "|elapsed|onset|unix"
)
CALENDAR = r"year|season|quarter|month( name)?|week|week ?day|day ?(of ?week|name)|dow|doy|hour"
COUNTER = r"sample|index|idx|row|obs|n|no|id|trial|epoch|iteration|visit|wave|unnamed"
WAVE = r"wave|visit|round|occasion|assessment|session|sample"
INDIVIDUAL = r"p?id|person|individual|respondent|user|sub|animal|mouse|rat|site|station|stn|firm|country"
TRIAL = rf"{INDIVIDUAL}|run|rep|block|epoch|sweep|segment|episode|experiment|series|group|day"
NODE = r"variable|node|channel|gene|sensor|signal|name|measure|parameter|region|roi"
QUALITY = r"qc|qa|qf|qualifiers?|approval|quality (flag|code)s?|(obs|conf) (status|conf|flag)"
FLAG = r"flags?|cd|attributes"
SYNONYMS = {
    "yr": "year",
    "jahr": "year",
    "qtr": "quarter",
    "mo": "month",
    "monat": "month",
    "tag": "day",
    "day of year": "doy",
    "hr": "hour",
    "hh": "hour",
    "min": "minute",
    "sec": "second",
}


@lru_cache(maxsize=4096)
def plain(name: object) -> str:
    """A name as lower-case words, less its units: "TimeStamp [ms]" gives "time stamp"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()
    words = re.sub(r"[(\[].*|[\W_]", " ", spaced).split()
    bare = re.sub(r" (in )?(s|ms|us|ns|secs?|seconds|min|minutes|h|hours|days|utc)$", "", " ".join(words))
    return SYNONYMS.get(bare, bare)


def is_named(name: object, *patterns: str) -> bool:
    return bool(re.fullmatch("|".join(patterns), plain(name)))


def mentions(name: object, *patterns: str) -> bool:
    return bool(re.search(rf"\b({'|'.join(patterns)})\b", plain(name)))


def names_a_role(name: str) -> bool:
    return name == "t" or is_named(name, SURE_TIME, SURE_TRIAL)
