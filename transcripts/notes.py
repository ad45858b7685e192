"""The wording that marks a message as being between colleagues. A model may copy it, and a customer must not see it."""

import re
from collections.abc import Iterable

LABEL = "[Internal note from {}. The customer did not write this and cannot see it.]\n"
HANDING_BACK = "Handing back to {}."
MARKS = re.compile(r"\[Internal note from [^\]\n]{1,200}\]|(?m:^)Handing back to [\w/ -]{1,100}\.?(?m:$)")


def without_marks(text: str, words: Iterable[str] = ()) -> str:
    """`words` are others that are only for colleagues, such as the one that closes a group chat."""
    for word in words:
        text = re.sub(rf"[*`\"']{{0,3}}\b{re.escape(word)}\b[*`\"'.!]*", "", text)
    return (MARKS.sub("", text) if "[Internal note" in text or "Handing back" in text else text).strip()
