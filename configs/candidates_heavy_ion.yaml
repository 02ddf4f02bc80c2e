# From the hits of a central heavy-ion collision in the Phase-1 detector to tracks and their vertex, which ranks first.
# At this density most chains are fakes, so only stiff quadruplets are sought, and the cuts on their quality are tight.
chain:
  apps: [candidates, tracks, vertices]

candidates:
  min_hits: 4
  doublet_pt_min: 0.8
  triplet_pt_min: 0.7

tracks:
  cleaning: greedy
  chi2_scale: 1.9
  quadruplet_pt_min: 0.8
  quadruplet_d0_max: 0.02

simulation:
  tracks: {heavy_ion: true}
