#pragma once

// Scores as JSON and as tables. docs/score.md has the format.

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/apps/score/measurement.hpp"

namespace kreco::apps {

/// A workload's entry in a score, for one copy.
Json entry_of(const Workload& workload, const Measurement& measured);
/// That of copies which ran side by side. Their rates add, and the checksums are those of a wrong copy if there is one.
Json joined_entry(const std::vector<Json>& copies);
/// A line for each checksum that is not the stored one.
std::vector<std::string> mismatches_of(const Workload& workload, const Json& entry);
/// The geometric mean of the rates, or null unless every workload was timed and correct.
Json score_of(const Json& entries);

void print_entry_header();
void print_entry(const std::string& name, const Json& entry);
/// `AMD EPYC (openmp, 2 copies of 8 threads)`.
std::string machine_in(const Json& score);

/// Throws an InputError if the file holds something other than a score.
void require_score_or_nothing(const io::Path& file);

}  // namespace kreco::apps
