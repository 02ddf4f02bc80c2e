# Energy loss in the ALICE TPC. The values are the defaults; docs/dedx.md lists every key.
dedx:
  mode: tracks          # or evaluate, fit
  topology: polynomial  # or path_length, none
  apply_gain: false
  truncate_low: 2       # in 128ths
  truncate_high: 77
  use_sub_threshold: true

simulation:
  dedx: {tracks: 1000}

launch:
  batch_events: auto
  team_size: auto
