"""An address for every route in the URL configuration."""

import re

from django.urls import URLResolver, get_resolver

# Things that the demo has, by what comes before them in the address.
EXAMPLES = {
    "cards/": "l40s",
    "history/": "l40s",
    "nodes/": "compute-171",
    "partitions/": "gpu",
    "guide/": "start",
    "embed/": "cards",
}


def patterns(entries, prefix="/"):
    for entry in entries:
        pattern = prefix + str(entry.pattern).removeprefix("^").removesuffix("$")
        yield from patterns(entry.url_patterns, pattern) if isinstance(entry, URLResolver) else [pattern]


def example(pattern):
    def fill(found):
        return found[1] + EXAMPLES.get(found[1], "1")

    path = re.sub(r"\(\?P<app_label>(\w+)[^)]*\)", r"\1", pattern)
    path = re.sub(r"([\w-]+/)(?:<[^>]+>|\(\?P<\w+>[^)]*\))", fill, path)
    return re.sub(r"<[^>]+>", "1", path)


ROUTES = sorted({example(pattern) for pattern in patterns(get_resolver().url_patterns)})
