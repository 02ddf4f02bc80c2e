# From the hits of CMS's Phase-1 pixel detector to tracks and vertices, at 50 collisions a crossing.
# It serves kreco-chain and each of its apps. candidates_phase1/ has the finder's tables; docs/candidates.md lists every key.
chain:
  apps: [candidates, tracks, vertices]

candidates:
  field: 3.8
  beam_spot: [0, 0, 0]
  min_hits: 3

tracks:
  field: 3.8
  beam_spot: [0, 0, 0]
  cleaning: likelihood

# CMS's 9 is for its own fit, whose z0_error is a fifth too small.
vertices:
  pair_chi2_max: 6

simulation:
  tracks: {detector: phase1, pileup: 50}
