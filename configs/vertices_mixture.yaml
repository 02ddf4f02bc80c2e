# The mixture clusterizer at 200 collisions a crossing. docs/mixture.md lists its keys.
vertices: {clusterizer: mixture}
simulation:
  vertices: {pileup: 200}
