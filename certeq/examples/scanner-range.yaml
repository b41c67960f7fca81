# For which detection rates p is the loss bounded? Try `certeq regions scanner-range`.
#
# This is the border inspection, where the scanners are either the old ones or a new make of a known quality p.
# An entry is the chance of a catch. Wherever a new scanner does just as well as an old one, a smuggler who keeps
# to that route leaves the inspector no wiser.
name: Scanner of unknown rate
symbols: {p: [0, 1]}
rows: [port, road]
columns: [port, road]
parameters:
  - name: old
    bernoulli: [[0.6, 0.1], [0.1, 0.2]]
  - name: new
    bernoulli: [[0.3 + p/2, 0.1], [0.1, p]]
