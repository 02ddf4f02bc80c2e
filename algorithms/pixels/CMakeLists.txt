kreco_add_algorithm(pixels)
