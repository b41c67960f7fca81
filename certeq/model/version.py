"""The version of certeq."""

VERSION = "0.1.0"
