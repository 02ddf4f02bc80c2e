# From the hits of track candidates to vertices in one process, at 50 collisions a crossing. See docs/chain.md.
chain:
  apps: [tracks, vertices]
  keep: [tracks, vertices, track_vertex]  # leave out what you do not need, and it is neither copied nor written

tracks:
  method: broken_line

vertices:
  clusterizer: density

simulation:
  tracks: {detector: phase1, pileup: 50}
