# From fired pixels to vertices in one process, at 50 collisions a crossing. docs/scaling.md lists the keys.
chain:
  apps: [pixels, candidates, tracks, vertices]
  keep: [tracks, vertices]

simulation:
  events: 40
  pixels: {detector: phase1, pileup: 50}

study:
  app: chain
  repeats: 5
  scans:
    threads_strong: {vary: threads}
    threads_weak: {vary: threads, weak: true}
    ranks_strong: {vary: ranks}
    ranks_weak: {vary: ranks, weak: true}
    events: {vary: events, values: [10, 30, 100]}
    pileup: {vary: simulation.pixels.pileup, values: [20, 50, 100, 200]}
    batch_size: {vary: launch.batch_events, values: [1, 4, 16, 64], threads: auto}
    team_size: {vary: launch.team_size, values: [1, 2, 4, 8, 32, 64, 128, 256], threads: auto}
