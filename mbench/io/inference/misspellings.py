"""Detection of a tiny class whose name is a misspelling of another class."""

import re
from collections import Counter
from difflib import SequenceMatcher

from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option
from mbench.core.text import format_count, quote_name
from mbench.io.values import is_number

MAX_TINY_COUNT, MAX_TINY_FRACTION, MIN_SIZE_RATIO, MAX_CLASSES = 3, 0.1, 3, 200
MIN_WORD_LENGTH, MIN_LONG_WORD_LENGTH = 4, 8
_MARKUP = re.compile(r"</?[a-z]+>|&nbsp;|\x1b\[[\d;]*m")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|\d+|[+<>=]|-$")
# Prefixes that make another word, as in atypical, unmethylated and hypodiploid.
_PREFIX = re.compile(
    r"^(a|an|ab|un|in|im|ir|non|de|re|pre|pro|hyper|hypo|m[ia]cro|int(er|ra)|e[nc][dt]o|fe)"
)


def check_class_spellings(data: Dataset) -> None:
    counts = Counter(data.classes[code] for code in data.y.tolist())
    classes = [name for name, _ in counts.most_common()]
    for rare in classes[::-1][:MAX_CLASSES]:
        for common in classes[:MAX_CLASSES]:
            limit = max(MAX_TINY_COUNT, MAX_TINY_FRACTION * counts[common])
            is_tiny = counts[rare] <= min(limit, counts[common] / MIN_SIZE_RATIO)
            if is_tiny and is_misspelling(rare, common):
                message = f"the class {quote_name(rare)} has {format_count(counts[rare], 'sample')}"
                message += f", and looks like a misspelling of {quote_name(common)}"
                hint = "Correct the label, or list the classes to use in "
                hint += f"{format_option('classes')}."
                message += f" ({counts[common]:,})."
                raise InputError(message, parameter="classes", value=rare, hint=hint)


def is_misspelling(rare: str, common: str) -> bool:
    """Test for a typing error. A code that differs, as in G1/G2 or LumA/LumB, is not one."""
    if is_number(rare) and is_number(common):
        return float(rare) == float(common)
    rare = _MARKUP.sub("", rare)
    words, expected = ([w.casefold() for w in _WORD.findall(name)] for name in (rare, common))
    if "".join(words) == "".join(expected):  # Only the separators differ.
        is_short = len(rare) <= 2 and rare.casefold() == common.casefold()  # AA, Aa and aa.
        signs = [re.findall(r"\d+|[-+](?![^\W_])", name) for name in (rare, common)]
        return bool(words) and not is_short and signs[0] == signs[1]
    if len(words) != len(expected):
        return False
    pairs = [(a, b) for a, b in zip(words, expected, strict=True) if a != b]
    return len(pairs) == 1 and _is_misspelt_word(*pairs[0], is_acronym=common.isupper())


def _is_misspelt_word(word: str, expected: str, is_acronym: bool) -> bool:
    if not (word + expected).isalpha() or re.fullmatch(r"[ivx]+[abc]?", word):
        return False
    opcodes = SequenceMatcher(None, word, expected).get_opcodes()
    edit_count = sum(max(b - a, d - c) for tag, a, b, c, d in opcodes if tag != "equal")
    swaps = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
    if expected in swaps:
        return len(expected) >= 3 + is_acronym
    stems = [{name, _PREFIX.sub("", name)} for name in (word, expected)]
    if stems[0] & stems[1] or len(expected) < MIN_WORD_LENGTH + 2 * is_acronym:
        return False
    # Two edits near the start are more likely another word.
    is_long = len(expected) >= MIN_LONG_WORD_LENGTH and word[:3] == expected[:3]
    return edit_count <= 1 + is_long
