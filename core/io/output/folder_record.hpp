#pragma once

// What a CSV folder's metadata.yaml says of its tables: who made each, in which run, and what it then held.

#include <map>
#include <set>
#include <string>

#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::io {

struct TableRecord {
  std::string made_by;
  std::uintmax_t bytes = 0;
  std::string checksum;
  int run = 0;  ///< tables of one run have one number, and one configuration
};

using TableRecords = std::map<std::string, TableRecord>;

class FolderRecord {
 public:
  /// A folder that does not exist, or has no metadata, has an empty record. So has one whose metadata.yaml is not
  /// kreco's, but that is refused unless the maker is forced.
  FolderRecord(Path folder, Maker maker);

  /// Throws an InputError if the maker may not replace what has this table's name.
  void require_replaceable(const std::string& table) const;
  /// Whether only force would replace it.
  [[nodiscard]] bool belongs_to_another(const std::string& table) const;

  /// The files of the maker's earlier tables that are unchanged, and that the `written` ones have superseded.
  [[nodiscard]] std::set<std::string> stale_files(const TableRecords& written) const;

  /// The next metadata.yaml. It keeps the records and configurations of the tables that stay, and the user's own keys.
  [[nodiscard]] std::string next_text(const Metadata& metadata, TableRecords written,
                                      const std::set<std::string>& stale_files) const;

 private:
  struct Run {
    std::string yaml;  ///< its version, back end and configuration
    bool is_repeatable = false;
  };

  void read(const Path& file);
  [[nodiscard]] bool is_unchanged(const std::string& table) const;

  Path folder_;
  Maker maker_;
  TableRecords tables_;
  std::map<int, Run> runs_;
  std::string other_keys_;
};

inline std::string csv_file_name(const std::string& table) { return table + ".csv"; }

}  // namespace kreco::io
