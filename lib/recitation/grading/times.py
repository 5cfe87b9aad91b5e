"""Times as people write them. The gradebook holds UTC without a zone, as nbgrader does."""

import re
import warnings
from datetime import UTC, datetime, tzinfo

from dateutil import parser


def read(text: str, zone: tzinfo | None = None) -> datetime:
    """A time with no zone is in `zone`, else this machine's. A bare date means that day's end."""
    text = re.sub(r"(?i)(UTC|GMT) ?(?=[+-]\d)", "", text)  # dateutil would turn this sign round
    try:
        with warnings.catch_warnings(action="error"):  # an unknown zone would be dropped
            time = parser.parse(text, default=datetime(2000, 1, 1))
            # What is left out or could be read two ways comes out differently the second time.
            day_first = not text.strip()[:4].isdigit()
            other = parser.parse(text, default=datetime(2004, 3, 3, 1), dayfirst=day_first)
    except (ValueError, OverflowError, Warning):
        raise ValueError(
            f"{text!r} cannot be read as a time; write it as 2027-03-14 17:00"
        ) from None
    if time.date() != other.date():
        raise ValueError(f"{text!r} could be more than one date; write it as 2027-03-14 17:00")
    if time.hour != other.hour:
        time = time.replace(hour=23, minute=59, second=59)
    return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)


def show(utc: datetime) -> str:
    return f"{utc.replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M %Z}"
