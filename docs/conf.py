"""Sphinx's settings for the manual. `make docs` builds it from the repository's root, so that all links hold."""

import sys
from pathlib import Path

import certeq

sys.path.insert(0, str(Path(__file__).parent / "_sphinx"))

project = "certeq"
release = certeq.__version__
html_title = f"certeq {release}"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_static_path = ["_sphinx/manual.css"]
html_css_files = ["manual.css"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build", "certeq", "tests"]  # not even searched

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "navigation", "file_names", "api_reference"]
myst_heading_anchors = 4
smartquotes = False  # they would turn --option into a dash

default_role = "py:obj"
add_module_names = False
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"
autodoc_member_order = "bysource"
napoleon_numpy_docstring = False
