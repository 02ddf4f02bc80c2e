# CMS's Phase-1 pixel tracks at 50 collisions a crossing. The values are the defaults; docs/tracks.md lists every key.
tracks:
  method: broken_line  # or riemann, for which CMS suggests chi2_scale: 15
  formulas: corrected  # or cms
  field: 3.8
  beam_spot: [0, 0, 0]
  fit_n_as_4: false

simulation:
  tracks: {detector: phase1, pileup: 50}
