# The CMS HCAL in 2023, at 60 collisions a crossing. The values are the defaults; docs/clusters.md lists every key.
clusters:
  preset: hcal
  barrel:  # by depth. In 2021-22: [0.1, 0.2, 0.3, 0.3] and [0.125, 0.25, 0.35, 0.35]
    threshold: [0.4, 0.3, 0.3, 0.3]
    seed_threshold: [0.6, 0.5, 0.5, 0.5]
  max_iterations: 50  # the CMS trigger uses 5
  bad_hits: error

simulation:
  clusters: {pileup: 60, jets: 6}
