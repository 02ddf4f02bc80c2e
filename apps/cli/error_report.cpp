#include "kreco/apps/cli/error_report.hpp"

#include <fstream>

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/overwrite.hpp"

namespace kreco::apps {
namespace {

Json describe_error(const std::exception& error) {
  Json report{{"kind", "other"}, {"message", error.what()}};
  if (const auto* const parameter = dynamic_cast<const ParameterError*>(&error)) {
    report.update({{"kind", "parameter"}, {"key", parameter->key()}, {"complaint", parameter->complaint()}});
  } else if (const auto* const row = dynamic_cast<const RowError*>(&error)) {
    report.update({{"kind", "row"},
                   {"location", row->table()},
                   {"row", row->row()},
                   {"column", row->column()},
                   {"complaint", row->complaint()}});
  } else if (dynamic_cast<const InputError*>(&error) != nullptr) {
    report["kind"] = "input";
  }
  return report;
}

bool is_absent_empty_or_error_report(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!std::filesystem::exists(path, unknown)) return true;
  if (!std::filesystem::is_regular_file(path, unknown)) return false;
  if (std::filesystem::is_empty(path, unknown)) return true;
  const Json earlier = Json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
  return earlier.contains("kind") && earlier.contains("message");
}

}  // namespace

void ErrorReport::direct_to(const std::filesystem::path& path, const std::vector<std::string>& other_paths) {
  for (const std::string& other : other_paths) io::refuse_overwrite(path, other, "input or output " + other);
  // A run may fail before it knows all its inputs, such as those that a malformed configuration names.
  if (!is_absent_empty_or_error_report(path)) {
    throw InputError(path.string() + ": this is not an error report, and --error-report would overwrite it. " +
                     "Choose another name");
  }
  path_ = path;
}

void ErrorReport::write(const std::exception& error) const {
  ReportFile(path_).write_text(json_text(describe_error(error)));
}

}  // namespace kreco::apps
