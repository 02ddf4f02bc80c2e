#include "kreco/apps/report.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kreco::apps {

JsonObject& JsonObject::number(const std::string& name, double value) {
  members_.push_back(fmt::format(R"("{}": {})", name, std::isfinite(value) ? fmt::to_string(value) : "null"));
  return *this;
}

JsonObject& JsonObject::word(const std::string& name, const std::string& value) {
  members_.push_back(fmt::format(R"("{}": "{}")", name, value));
  return *this;
}

JsonObject& JsonObject::object(const std::string& name, const JsonObject& value) {
  members_.push_back(fmt::format(R"("{}": {{{}}})", name, fmt::join(value.members_, ", ")));
  return *this;
}

std::string JsonObject::text() const { return fmt::format("{{\n  {}\n}}\n", fmt::join(members_, ",\n  ")); }

ReportFile::ReportFile(std::filesystem::path path) : path_(std::move(path)) {
  if (!path_.empty()) staging_.emplace(path_, io::Staging::Kind::file);
}

void ReportFile::write(const JsonObject& report) {
  if (!staging_) return;
  io::OutputFile file(staging_->path(), path_);
  file.write(report.text());
  file.close();
  staging_->publish();
}

}  // namespace kreco::apps
