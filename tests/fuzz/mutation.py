"""Changes whole words and JSON values. Flipped bytes alone rarely get past a regular expression."""

import json
import re
from contextlib import suppress

WORDS = [
    *(
        "",
        "0",
        "-1",
        "1",
        "00",
        "4294967294",
        "9" * 14,
        "9" * 19,
        "9" * 400,
        "9" * 5000,
        "1e999",
        "nan",
        "0.0",
    ),
    *(
        "N/A",
        "(null)",
        "UNLIMITED",
        "x" * 300,
        "gpu",
        "\0",
        "\u0663",
        "\u00b2",
        "\u0130",
        "\u2028",
        "\x1b[0m",
    ),
    *"[](){}:,=-*&|%$'\"\\/.+ \t\r\n",
]
VALUES = [None, True, 0, -1, 1, 1.5, 2**31, 10**14, 2**64, float("inf"), [], [[]], [None], {}, "\ud800"]


def mutate(text, random):
    if text.startswith("{") and random.random() < 0.8:
        with suppress(ValueError, RecursionError):
            return json.dumps(_mutate_value(json.loads(text), random))
    words = re.findall(r"[0-9]+|[A-Za-z_]+|.", text, re.DOTALL) or [""]
    for _ in range(random.randint(1, 4)):
        numbers = [index for index, word in enumerate(words) if word.isdigit()]
        at = random.choice(numbers) if numbers and random.random() < 0.4 else random.randrange(len(words))
        other = random.choice(random.choice([WORDS, WORDS, words]))
        words[at] = random.choice([other, other, words[at] + other])
    return "".join(words)


def _mutate_value(value, random):
    if value and isinstance(value, dict | list) and random.random() < 0.95:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = _mutate_value(value[key], random)
        return value
    if isinstance(value, str) and random.random() < 0.7:
        return mutate(value, random)
    return random.choice(VALUES)
