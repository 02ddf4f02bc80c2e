# Track finding in the Phase-1 pixel detector at 50 collisions a crossing. docs/scaling.md lists the keys.
simulation:
  events: 60
  tracks: {detector: phase1, pileup: 50}

study:
  app: candidates
  repeats: 5
  scans:
    threads_strong: {vary: threads}
    threads_weak: {vary: threads, weak: true}
    ranks_strong: {vary: ranks}
    ranks_weak: {vary: ranks, weak: true}
    events: {vary: events, values: [10, 30, 100, 300]}
    pileup: {vary: simulation.tracks.pileup, values: [20, 50, 100, 200]}
    batch_size: {vary: launch.batch_events, values: [1, 4, 16, 64], threads: auto}
    team_size: {vary: launch.team_size, values: [1, 2, 4, 8, 32, 64, 128, 256], threads: auto}
