#pragma once

// The figures that follow from a scan's runs, and the table that shows them.

#include "kreco/apps/study/results.hpp"

namespace kreco::apps {

/// The numbers that JSON and CSV both hold, by name. One that does not apply is NaN.
std::vector<std::pair<std::string, double>> figures_of(const Point& point, const Series& series);

void print_table(const Series& series);

}  // namespace kreco::apps
