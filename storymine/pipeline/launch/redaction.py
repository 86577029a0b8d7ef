"""Keeping passwords, tokens and keys out of logs, where libraries repeat them in their errors."""

import re
from collections.abc import Callable, Mapping

_SECRET_NAME = re.compile(r"secret|passw|token(?!iz)|[._](api|access)?key([._]|$)|[._]sas([._]|$)", re.I)
_IN_URI = re.compile(
    r"(://[^\s/:]*:)[^\s/]+(?=@)|([?&;][\w-]*(?:password|pwd|token|sig|signature)=)[^\s&;]+", re.I
)
# Shorter values, such as `true` or `3600`, are switches, and occur in ordinary lines.
_MIN_LENGTH = 6


def redactor(named: Mapping[str, object]) -> Callable[[str], str]:
    """A function that masks passwords in URIs, and the values whose names mark them as secrets."""
    secrets = {str(value) for name, value in named.items() if _SECRET_NAME.search(name)}
    longest_first = sorted((each for each in secrets if len(each) >= _MIN_LENGTH), key=len, reverse=True)

    def redact(text: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, "***")
        return _IN_URI.sub(r"\1\2***", text)

    return redact
