# Two detection rates to vary. `certeq regions two-scanners --plot map.png` maps the verdicts.
#
# An inspector (rows) scans at the port or on the road, or patrols both, and a smuggler (columns) takes one route.
# The scanners are the old ones, or new ones of rates p and q; on the road, two of those stand in a row.
# A patrol does as well under either, so an inspector who prefers to patrol learns nothing.
name: Two scanners
symbols: {p: [0, 1], q: [0, 1]}
rows: [port, road, patrol]
columns: [port, road]
parameters:
  - name: old
    bernoulli: [[0.6, 0.1], [0.1, 0.7], [0.3, 0.3]]
  - name: new
    bernoulli: [[p, 0.1], [0.1, 1 - (1 - q)**2], [0.3, 0.3]]
