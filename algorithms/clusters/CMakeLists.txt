kreco_add_algorithm(clusters)
# Many loops here do less work in an iteration than their counting costs.
target_compile_options(kreco_clusters PRIVATE -funroll-loops)
