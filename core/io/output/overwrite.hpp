#pragma once

// What an output must not replace.

#include <filesystem>
#include <string>
#include <string_view>

namespace kreco::io {

/// Throws an InputError if writing `output` would destroy `source`, a table of it, or a file that it links to. Either
/// may be empty.
void refuse_overwrite(const std::filesystem::path& output, const std::filesystem::path& source, std::string_view role);

/// Throws the InputError for a file that is in the way. `reason` follows "the output would replace this file, which".
[[noreturn]] void refuse_to_replace(const std::filesystem::path& file, const std::string& reason);

/// The same, unless `command` made the file. `made_by` is what the file's metadata say, and may be empty.
void require_same_maker(const std::filesystem::path& file, const std::string& made_by, const std::string& command);

}  // namespace kreco::io
