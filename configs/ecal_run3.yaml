# The CMS ECAL at 60 collisions a crossing. The values are the defaults; docs/ecal.md lists every key.
ecal:
  active_bx: [-5, -4, -3, -2, -1, 0, 1, 2, 3, 4]  # 50 ns beams: [-4, -2, 0, 2, 4]
  time_method: ratio
  unknown_channels: error
  barrel: {adc_to_gev: 0.035}
  endcap: {adc_to_gev: 0.060}

simulation:
  ecal: {pileup: 60, regions: both, readout_fraction: 0.1}

launch:
  batch_events: auto
  team_size: auto
