# The readable references, and simulated input as Views: shared by the tests and the benchmarks.
kreco_find_sources(sources .)
kreco_add_library(reference ${sources})
target_link_libraries(kreco_reference PUBLIC kreco::simulation)
kreco_use_eigen(kreco_reference)
kreco_optimise_at(2 kreco_reference)
