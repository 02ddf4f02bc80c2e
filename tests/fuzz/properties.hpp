#pragma once

// What must hold whatever bytes a user gives. Each function returns whether the bytes were accepted, and throws if a
// property fails. An InputError is a refusal, not a failure. libFuzzer and the seeded tests call the same functions.

#include <filesystem>
#include <string_view>

namespace kreco::testing {

/// A table reads the same at once, row by row after seeks, and from the copy that we write of it.
bool check_csv(std::string_view text, const std::filesystem::path& scratch);

/// The effective configuration loads as itself. The text is also tried as the argument of --set.
bool check_config(std::string_view text, const std::filesystem::path& scratch);

}  // namespace kreco::testing
