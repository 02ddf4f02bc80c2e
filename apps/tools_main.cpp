#include "kreco/apps/cli/command_line.hpp"

int main(int argc, char** argv) { return kreco::apps::run_tools(argc, argv); }
