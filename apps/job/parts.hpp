#pragma once

// The folder beside an output that holds its parts. Each part is a dataset that appears only when it is whole, and has
// a checksum beside it. So the folder always tells what is left to do.

#include <functional>

#include "kreco/apps/job/job.hpp"

namespace kreco::apps {

class PartFolder {
 public:
  PartFolder(const io::Path& output, io::Maker maker);

  [[nodiscard]] const io::Path& path() const { return path_; }

  /// The first rank's first call. Refuses an output that cannot be written, or where one of the `tables` is in the way,
  /// before the work is done. The output then stays locked for as long as this object lives.
  void claim_output(const std::vector<io::Schema>& tables);
  /// After that, for tables that do not come from the parts.
  [[nodiscard]] io::DatasetWriter& output() const { return *writer_; }

  /// What a part's maker wants a later run to know of it.
  using Numbers = std::vector<std::size_t>;

  /// What write_part() kept. Nothing for a part that is missing, cut short or damaged.
  [[nodiscard]] std::optional<Numbers> numbers_of_whole_part(std::size_t number) const;
  void write_part(std::size_t number, const io::Metadata& metadata,
                  const std::function<Numbers(io::DatasetWriter&)>& fill) const;

  /// Whether a job has been begun here.
  [[nodiscard]] bool exists() const;
  /// Drops any earlier parts. `identity` is all that decides the output, and `cuts` the number of parts aimed at.
  void begin(const std::string& identity, std::size_t cuts) const;
  /// What begin() was given as `cuts`. Refuses the parts of another job.
  [[nodiscard]] std::size_t resume(const std::string& identity) const;
  void remove() const;

  /// Writes the claimed output from this many parts, and returns the rows of each table.
  [[nodiscard]] std::vector<std::size_t> join(std::size_t parts, const std::vector<io::Schema>& tables,
                                              const io::Metadata& metadata) const;

 private:
  [[nodiscard]] io::Path part(std::size_t number) const;
  [[nodiscard]] io::Path checksum_file(std::size_t number) const;
  [[nodiscard]] std::string checksums_of(const io::Path& dataset) const;

  io::Path output_;
  io::Maker maker_;
  io::Path path_;
  std::unique_ptr<io::DatasetWriter> writer_;
};

/// A text that changes with the program, the physics, the range of events, and the size or time of any input file.
std::string identity_of(const Job& job, const io::Metadata& metadata);

}  // namespace kreco::apps
