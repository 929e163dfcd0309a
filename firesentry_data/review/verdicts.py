"""What a reviewer's words mean. Anything but a plain approval is a rejection, so a slip never accepts a mask."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from firesentry_data.review.channel import Remark

_REST = r"(?:\s+(?:the\s+)?(?:rest|all))"
_APPROVAL = re.compile(rf"(?:approved?|accept(?:ed)?|ok(?:ay)?|lgtm)({_REST})?[\s.!]*", re.IGNORECASE)
_REJECTION = re.compile(rf"(?:reject(?:ed)?\b({_REST}(?=\s*(?:[:,.!-]|$)))?[\s:,.!-]*)?(.*)", re.IGNORECASE | re.DOTALL)
MAX_REASON = 2000


@dataclass(frozen=True)
class Opinion:
    approved: bool
    reason: str = ""
    where: Sequence[float] = ()


def rejection(reason: str, where: Sequence[float] = ()) -> Opinion:
    """Half of a character, or a spot that is no number, is left out, since the ledger could not hold it."""
    text = reason[:MAX_REASON].encode(errors="replace").decode()
    return Opinion(False, text or "no reason given", where if all(map(math.isfinite, where)) else ())


def parse(remark: Remark) -> tuple[Opinion, bool]:
    """The opinion, and whether it covers the rest of the job."""
    text = remark.text.strip()
    if match := _APPROVAL.fullmatch(text):
        return Opinion(True), bool(match[1])
    match = _REJECTION.fullmatch(text)
    assert match
    return rejection(match[2], remark.where), bool(match[1])


def opinions(remarks: Sequence[Remark]) -> tuple[dict[str, Opinion], Opinion | None]:
    """Each picture's verdict, and the one for the rest. The newest counts, and rejections in a row add up."""
    found: dict[str, Opinion] = {}
    rest = None
    for remark in remarks:
        opinion, covers_rest = parse(remark)
        before = found.get(remark.name)
        if covers_rest:
            rest = Opinion(opinion.approved, opinion.reason)
        elif before and not before.approved and not opinion.approved:
            found[remark.name] = rejection(f"{before.reason}; {opinion.reason}", before.where)
        else:
            found[remark.name] = opinion
    return found, rest
