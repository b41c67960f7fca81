"""A file's name above its text, for the pages' blocks that have a title."""

import re

TITLED = re.compile(r'^```(\w+) title="([^"]+)"$', re.MULTILINE)


def add_captions(app, name, source):
    source[0] = TITLED.sub(r"```{code-block} \1\n:caption: \2\n", source[0])


def setup(app):
    app.connect("source-read", add_captions)
    return {"parallel_read_safe": True}
