# The CMS pixel vertex finder at 50 collisions a crossing. The values are the defaults; docs/vertices.md lists every key.
vertices:
  clusterizer: density  # or dbscan, iterative, mixture
  pt_min: 0.5
  eps: 0.07
  core_error_max: 0.01
  split: true

simulation:
  vertices: {pileup: 50}

launch:
  batch_events: auto
  team_size: auto
