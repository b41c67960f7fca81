"""The file name endings of the formats. They stand apart from the readers, which load only when needed."""

DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json", ".toml")
PAGE_SUFFIXES = (".html", ".htm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".xlsx")
MATRIX_SUFFIXES = (*TABLE_SUFFIXES, ".nfg", ".npy")
