"""The API reference: which names it holds, and how their signatures and docstrings are laid out."""

import ast
import dataclasses
import inspect
import re
import textwrap
from typing import get_args

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

import certeq
from certeq.api.sweeping.lines import Line
from certeq.checks.regions.closed_forms import ClosedForms
from certeq.model.results import Result

PUBLIC = {name: getattr(certeq, name) for name in certeq.__all__}
FIELDS = re.compile(r"(\w+(?:, \w+)*): (.*)")
"""A line of a class's docstring that describes fields, such as `lower, upper: the ends`."""

INTERNAL = ("witness", "laws", "blocks", "grid", "induction", "terminals", "arms")
"""The fields whose types are left out."""


def result_types():
    """The classes that the public functions return, and after each those of its fields."""
    found = {}

    def visit(hint):
        for argument in get_args(hint):
            visit(argument)
        if not inspect.isclass(hint) or not hint.__module__.startswith("certeq.") or hint in found:
            return
        if hint in (certeq.Family, certeq.Learner):
            return
        found[hint] = None
        for field in dataclasses.fields(hint) if dataclasses.is_dataclass(hint) else ():
            if field.metadata.get("json") != "never" and field.name not in INTERNAL:
                visit(field.type)

    visit(Result)
    for function in filter(inspect.isfunction, PUBLIC.values()):
        visit(function.__annotations__["return"])
    visit(Line)
    visit(ClosedForms)
    return list(found)


def functions():
    return [f".. autofunction:: certeq.{name}" for name, member in PUBLIC.items() if inspect.isfunction(member)]


def errors():
    names = [name for name, member in PUBLIC.items() if inspect.isclass(member) and issubclass(member, BaseException)]
    return [f".. autoexception:: certeq.{name}\n   :show-inheritance:" for name in names]


def results():
    entries = []
    for kind in result_types():
        module = "certeq" if kind in PUBLIC.values() else kind.__module__
        entry = f".. autoclass:: {module}.{kind.__name__}()\n   :members:\n   :undoc-members:"
        entries.append(entry if kind is Result else f"{entry}\n   :inherited-members: Result, tuple, object")
    return entries


class PublicNames(SphinxDirective):
    """`.. public:: functions`, `errors` or `results` documents all of that kind, so that no list is kept by hand."""

    required_arguments = 1

    def run(self):
        entries = {"functions": functions, "errors": errors, "results": results}[self.arguments[0]]()
        return self.parse_text_to_nodes("\n\n".join(entries))


def signature_as_written(app, what, name, member, options, signature, returns):
    """Show `GameSource` and `**reading`, which at run time have become a long union and a dozen keywords."""
    function = inspect.unwrap(getattr(member, "__init__", member) if what == "class" else member)
    function = getattr(function, "__func__", function)
    if not signature or not inspect.isfunction(function) or (what == "class" and signature == "()"):
        return None
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    arguments = definition.args
    arguments.args = [argument for argument in arguments.args if argument.arg not in ("self", "cls")]
    result = None if what == "class" else ast.unparse(definition.returns).strip("'")
    return f"({ast.unparse(arguments)})", result


def lay_out_fields(app, what, name, member, options, lines):
    """Make a list of the lines that describe fields, and drop the docstring that `dataclass` makes up."""
    if what == "class" and lines and lines[0].startswith(f"{member.__name__}("):
        lines.clear()
    if what == "attribute" and lines and lines[0].startswith("Alias for field"):
        lines.clear()
    if what != "class":
        return
    # One line may describe several fields, a sentence for each.
    lines[:] = [part for line in lines for part in re.split(r"(?<=\.) (?=\w+(?:, \w+)*: )", line)]
    laid_out = []
    for line in lines:
        fields = FIELDS.fullmatch(line)
        if fields:
            names = ", ".join(f"``{field}``" for field in fields[1].split(", "))
            laid_out += ["", f"*   {names}: {fields[2]}"]
        elif line and not line.startswith(" ") and laid_out and laid_out[-1].startswith("*   "):
            laid_out += ["", line]
        else:
            laid_out.append(line)
    lines[:] = laid_out


def skip_plumbing(app, what, name, member, skip, options):
    return True if name in ("view", "about", "induction") else None


def link_by_last_name(app, environment, reference, text):
    """`Certificate` or `load` links to its entry from any module, if only one public name ends so."""
    if reference.get("refdomain") != "py":
        return None
    target = reference["reftarget"].rpartition(".")[2]
    domain = environment.domains["py"]
    kinds = ("class", "function", "exception", "data")
    names = (name for name, entry in domain.objects.items() if entry.objtype in kinds and not entry.aliased)
    matches = [name for name in names if name.endswith(f".{target}")]
    if len(matches) != 1:
        return None
    return domain.resolve_xref(environment, reference["refdoc"], app.builder, "obj", matches[0], reference, text)


def use_dashes(app, tree, page):
    """Sphinx puts two hyphens after a parameter's name, and leaves it to the smart quotes to join them."""
    for text in list(tree.findall(nodes.Text)):
        if text == " -- ":
            text.parent.replace(text, nodes.Text(" – "))


def setup(app):
    app.connect("doctree-resolved", use_dashes)
    app.add_directive("public", PublicNames)
    app.connect("autodoc-process-signature", signature_as_written)
    app.connect("autodoc-process-docstring", lay_out_fields, priority=400)
    app.connect("autodoc-skip-member", skip_plumbing)
    app.connect("missing-reference", link_by_last_name)
    return {"parallel_read_safe": True}
