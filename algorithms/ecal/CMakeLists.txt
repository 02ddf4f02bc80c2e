kreco_add_algorithm(ecal)
