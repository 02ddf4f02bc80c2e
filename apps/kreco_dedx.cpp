#include "kreco/apps/command_line.hpp"

int main(int argc, char** argv) { return kreco::apps::run_app("dedx", argc, argv); }
