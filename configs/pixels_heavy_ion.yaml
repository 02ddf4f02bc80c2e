# A central heavy-ion collision in CMS's Phase-1 pixel detector.
pixels:
  estimator: generic
  duplicates: drop

simulation:
  pixels: {heavy_ion: true}
