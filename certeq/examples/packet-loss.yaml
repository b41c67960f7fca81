# Packets lost in a slot are Poisson counts, and a jammer picks the band.
#
# You send on a band, and count the packets that you lose. The jammed band loses more.
# How much more the high band loses is not known. While the jammer keeps to the low band, you cannot learn it.
name: Packet loss
objective: minimize
rows: [low, high]
columns: [jam-low, jam-high]
parameters:
  - name: fragile
    poisson: [[4, 1], [1, 10]]
  - name: hardened
    poisson: [[4, 1], [1, 2]]
