# Four channels, each of unknown quality, make 256 games.
#
# A radio (rows) sends each packet on one of four channels, and a jammer (columns) jams one. An entry is the chance
# that the packet arrives: 0.1 on the jammed channel, and otherwise the channel's own quality. The radio knows only
# that each quality is somewhere from 0.3 to 0.9, and models that range with four levels.
name: Four channels
rows: [send-a, send-b, send-c, send-d]
columns: [jam-a, jam-b, jam-c, jam-d]
unknowns:
  a: {from: 0.3, to: 0.9, levels: 4}
  b: {from: 0.3, to: 0.9, levels: 4}
  c: {from: 0.3, to: 0.9, levels: 4}
  d: {from: 0.3, to: 0.9, levels: 4}
parameters:
  - bernoulli:
      - [0.1, a, a, a]
      - [b, 0.1, b, b]
      - [c, c, 0.1, c]
      - [d, d, d, 0.1]
