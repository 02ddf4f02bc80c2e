# A central heavy-ion collision in the Phase-1 detector, with CMS's regions for heavy ions.
tracks:
  triplet_pt_min: 0
  triplet_d0_max: 0.1
  triplet_z0_max: 6
  quadruplet_pt_min: 0
  quadruplet_z0_max: 6

simulation:
  tracks: {heavy_ion: true}
