// Compiled once for each app, with its name as KRECO_APP.
#include "kreco/apps/cli/command_line.hpp"

int main(int argc, char** argv) { return kreco::apps::run_app(KRECO_APP, argc, argv); }
