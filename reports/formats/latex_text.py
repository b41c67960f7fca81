"""Plain text as LaTeX: certeq's formulas in math mode, and all else as text, whatever it holds."""

import re
import unicodedata
from collections.abc import Iterable

from certeq.reports.terminal import printable

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega"
)
_SIGNS = "le ge lesssim gtrsim approx ne cdot times infty in to cup pm"
_CHARACTERS = "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΠΣΦΨΩ≤≥≲≳≈≠·×∞∈→∪±"
_MATH = {
    **{character: rf"\{name} " for character, name in zip(_CHARACTERS, f"{_GREEK} {_SIGNS}".split(), strict=True)},
    "−": "-",
    "√": r"\surd ",
    "⁺": "^+",
    "²": "^2",
    "₀": "_0",
    "ₙ": "_n",
    "ₜ": "_t",
}
_SPECIAL = {
    **{character: rf"\ensuremath{{{command.strip()}}}" for character, command in _MATH.items()},
    **{character: "\\" + character for character in "#$%&_{}"},
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
}
_NATIVE = set("ßÆæØøŒœŁłÐðÞþ€£§°…–—‘’“”«»¿¡")
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328")
# Braces keep these from forming ligatures, or from being read as an argument of the line break before them.
_NEEDS_BRACES = re.compile(r"(?<=[-–])-|(?<=,),|(?<=')'|(?<!\S)[\[*]")
_LONG_WORD = re.compile(r"\S{25,}")
_NEXT_LEVEL = re.compile(r",(?=\w+=)")
_QUOTATION = re.compile(r'(?<![^\s(])"([^"]*)"')

_NUMBER = r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:e-?[0-9]+)?"
_SYMBOL = r"(?:Lₙ|Kₜ|θ₀|M0|h_s|[xy]\*|O\(log n\)|[θΘδελÎ∞ndIMtv])(?:\(θ₀?\))?"
_TERM = rf"(?:(?:limsup|liminf|sup|log|max) )*[−-]?(?:{_SYMBOL}|{_NUMBER})(?:\^\([0-9/.]+\))?"
_FORMULA = re.compile(
    rf"(?<![\w=^*'’./:-])(?<!Part )(?:[≤≥≲≳] |≈)?{_TERM}(?:(?:[·/–]| [≤≥=+−<>∈±] ){_TERM})*(?![\w=*'’/(-]|\.[0-9])"
)
"""The formulas that certeq writes. They hold no backslash, brace or other character that LaTeX would act on."""
_PLAIN_NUMBERS = re.compile(r"[0-9.,/]+")
_IN_FORMULAS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"([0-9])e(-?[0-9]+)", r"\1×10^{\2}"),
        (r"\^\((.*?)\)", r"^{\1}"),
        (r"·(?=log|n\b)", r"\\,"),
        (r"limsup|liminf|sup|log|max", r"\\\g<0>"),
        (r"(?<=[0-9]),", "{,}"),
        (r"\*", "^*"),
        ("M0", "M_0"),
        ("Î", r"\\hat I"),
        ("ε", r"\\varepsilon "),
        ("–", r"\\mbox{--}"),
    )
]


class Typesetter:
    """Text to LaTeX. What looks like a formula stays text if it lies within one of the user's names."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = [name for name in set(map(_normal, names)) if _formulas(name)]

    def __call__(self, text: str) -> str:
        text = _QUOTATION.sub(r"“\1”", _normal(text))
        parts = []
        done = 0
        for formula in _formulas(text):
            if not self._is_named(formula):
                parts += [escaped(text[done : formula.start()]), _math(formula[0])]
                done = formula.end()
        return "".join([*parts, escaped(text[done:])])

    def _is_named(self, formula: re.Match[str]) -> bool:
        start, end = formula.span()
        return any(name in formula.string[max(end - len(name), 0) : start + len(name)] for name in self._names)


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", printable(text))


def _formulas(text: str) -> list[re.Match[str]]:
    return [match for match in _FORMULA.finditer(text) if not _PLAIN_NUMBERS.fullmatch(match[0])]


def _math(formula: str) -> str:
    for pattern, replacement in _IN_FORMULAS:
        formula = pattern.sub(replacement, formula)
    return f"${' '.join(formula.translate(str.maketrans(_MATH)).replace(' _', '_').split())}$"


def escaped(text: str) -> str:
    """The text as LaTeX, with no formulas. A character that its fonts lack is written as its code point."""
    text = _normal(text)
    # A long word may break, or it would run off the page.
    breaks = {place for word in _LONG_WORD.finditer(text) for place in range(word.start() + 12, word.end(), 12)}
    breaks |= {match.end() for match in _NEXT_LEVEL.finditer(text)}
    braced = {match.start() for match in _NEEDS_BRACES.finditer(text)}
    return "".join(
        r"\allowbreak{}" * (place in breaks) + (f"{{{character}}}" if place in braced else _character(character))
        for place, character in enumerate(text)
    )


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    parts = unicodedata.normalize("NFD", character)
    accented = ord(character) < 0x180 and parts[0].isascii() and set(parts[1:]) <= _ACCENTS
    return character if accented or character in _NATIVE else f"{{[}}U+{ord(character):04X}]"
