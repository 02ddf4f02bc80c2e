kreco_add_algorithm(vertices)
# Most loops here move one value an iteration, which costs less than the counting.
target_compile_options(kreco_vertices PRIVATE -funroll-loops)
