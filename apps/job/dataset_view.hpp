#pragma once

#include <functional>
#include <utility>

#include "kreco/core/io/dataset.hpp"

namespace kreco::apps {

/// Another dataset, whose tables are opened by a function of the caller's.
class DatasetView : public io::DatasetReader {
 public:
  using Opener = std::function<std::unique_ptr<io::TableReader>(const io::Schema&)>;

  DatasetView(const io::DatasetReader& source, Opener opener) : source_(source), opener_(std::move(opener)) {}

  [[nodiscard]] bool has(const std::string& table) const override { return source_.has(table); }
  [[nodiscard]] std::vector<std::string> tables() const override { return source_.tables(); }
  [[nodiscard]] std::string location(const std::string& table) const override { return source_.location(table); }
  [[nodiscard]] io::Schema describe(const io::Schema& usual) const override { return source_.describe(usual); }
  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override {
    return source_.width_of(table, column);
  }
  [[nodiscard]] std::optional<io::Metadata> metadata() const override { return source_.metadata(); }

 private:
  [[nodiscard]] std::unique_ptr<io::TableReader> open_table(const io::Schema& schema,
                                                            std::vector<std::size_t>& /*absent*/) const override {
    return opener_(schema);
  }

  const io::DatasetReader& source_;
  Opener opener_;
};

}  // namespace kreco::apps
