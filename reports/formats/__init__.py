"""Blocks as HTML, Markdown and LaTeX. Each format escapes all text, and has `whole` and `fragment`."""
