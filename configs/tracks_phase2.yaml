# CMS's Phase-2 pixel tracks at 200 collisions a crossing, with its cuts for that detector.
tracks:
  chi2_scale: 5
  chi2_coefficients: [1, 0, 0, 0]
  quadruplet_pt_min: 0.5
  quadruplet_d0_max: 0.3

simulation:
  tracks: {detector: phase2, pileup: 200}
