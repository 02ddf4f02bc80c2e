#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <map>

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/output/checksum.hpp"
#include "kreco/core/io/output/file_system.hpp"
#include "kreco/core/io/output/folder_record.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/output_file.hpp"
#include "kreco/core/io/output/output_lock.hpp"
#include "kreco/core/io/output/staging.hpp"
#include "kreco/core/io/output/writers.hpp"

namespace kreco::io {
namespace {

/// Puts an apostrophe where a spreadsheet would start a formula. One that expects another separator ignores our quotes,
/// so a cell may also start inside the name.
std::string without_formulas(const std::string& name) {
  const auto is_among = [](char letter, std::string_view set) { return set.find(letter) != std::string_view::npos; };
  std::string text = name.starts_with('\t') || name.starts_with('\r') ? "'" : "";
  bool may_start_cell = true;
  for (const char letter : name) {
    if (may_start_cell && is_among(letter, "=+-@")) text += '\'';
    text += letter;
    may_start_cell = is_among(letter, ",;\t\r\n") || (may_start_cell && is_among(letter, " \""));
  }
  return text;
}

std::string header_cell(const std::string& name) {
  std::string text = without_formulas(name);
  if (text.find_first_of(",;\t\"\r\n#") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string header_line(const Schema& schema) {
  std::vector<std::string> cells;
  for (const Field& field : schema.fields) {
    for (int entry = 0; entry < field.width; ++entry) cells.push_back(header_cell(field.entry_name(entry)));
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

/// Writes the fewest digits that give the value back.
template <class T>
char* write_cell(char* text, const std::byte* source) {
  T value{};
  std::memcpy(&value, source, sizeof value);
  if constexpr (std::is_floating_point_v<T>) {
    // Zeros are common, and worth a short cut.
    if (value == 0 && !std::signbit(value)) {
      *text = '0';
      return text + 1;
    }
    // Not every whole number this large has a value of its own, and without an exponent it would pass for exact.
    constexpr auto first_inexact = static_cast<T>(std::uint64_t{1} << std::numeric_limits<T>::digits);
    constexpr std::size_t longest = 24;
    if (std::abs(value) >= first_inexact && std::isfinite(value))
      return std::to_chars(text, text + longest, value, std::chars_format::scientific).ptr;
  }
  return fmt::format_to(text, FMT_COMPILE("{}"), value);
}

/// A table's file in the making, which keeps count of what it holds.
class TableFile {
 public:
  TableFile(const Path& path, const Path& shown_as) : file_(path, shown_as), write_back_(path) {}

  void write(std::string_view text) {
    file_.write(text);
    checksum_.add(text);
    bytes_ += text.size();
    write_back_.grew_by(text.size());
  }

  TableRecord close(const Maker& maker) {
    file_.close();
    return {maker.command, bytes_, checksum_.text()};
  }

 private:
  OutputFile file_;
  WriteBack write_back_;
  Checksum checksum_;
  std::uintmax_t bytes_ = 0;
};

class CsvDatasetWriter : public DatasetWriter {
 public:
  CsvDatasetWriter(const Path& folder, const Maker& maker)
      : folder_(folder),
        maker_(maker),
        lock_(folder),
        staging_(folder, Staging::Kind::folder),
        record_(folder, maker) {}

  /// Reads the old table only if it has changed since the last call.
  void claim(const std::string& table) override {
    const Path file = folder_ / csv_file_name(table);
    const std::string stamp = change_stamp(file);
    if (stamp == checked_stamps_[table]) return;
    if (std::filesystem::is_directory(file)) refuse_place(file, "it is a folder");
    record_.require_replaceable(table);
    checked_stamps_[table] = stamp;
  }

  [[nodiscard]] bool belongs_to_another(const std::string& table) const override {
    return record_.belongs_to_another(table);
  }

  void append(const Table& table) override {
    struct Source {
      Type type;
      const std::byte* first;
      std::size_t stride;
    };
    std::vector<Source> sources;
    for (std::size_t index = 0; index < table.schema().fields.size() && table.rows() > 0; ++index) {
      const Field& field = table.schema().fields[index];
      for (int entry = 0; entry < field.width; ++entry) {
        sources.push_back(
            {field.type, table.bytes(index) + entry * field.row_bytes() / field.width, field.row_bytes()});
      }
    }

    constexpr std::size_t longest_cell = 32;
    constexpr std::ptrdiff_t flush_size = 128 << 10;
    TableFile& file = file_for(table.schema());
    text_.resize(flush_size + longest_cell * sources.size());
    char* end = text_.data();
    for (std::size_t row = 0; row < table.rows(); ++row) {
      for (const Source& source : sources) {
        end =
            with_type(source.type, [&]<class T>(T) { return write_cell<T>(end, source.first + row * source.stride); });
        *end++ = ',';
      }
      end[-1] = '\n';
      if (end - text_.data() >= flush_size || row + 1 == table.rows()) {
        file.write({text_.data(), end});
        end = text_.data();
      }
    }
  }

  /// Writing numbers as text is slow, so the lines are only copied.
  std::size_t append_from(const Path& dataset, const Schema& schema) override {
    TableFile& file = file_for(schema);
    const Path source = dataset / csv_file_name(schema.name);
    std::ifstream stream(source, std::ios::binary);
    stream.ignore(std::ssize(header_line(schema)));
    std::size_t rows = 0;
    for (text_.resize(1 << 18); stream;) {
      stop_if_interrupted();
      stream.read(text_.data(), std::ssize(text_));
      const std::string_view lines(text_.data(), stream.gcount());
      rows += std::ranges::count(lines, '\n');
      file.write(lines);
    }
    if (!stream.eof()) throw std::runtime_error(source.string() + ": cannot be read");
    return rows;
  }

  void commit(const Metadata& metadata) override {
    // The user may have changed the folder while the job ran.
    record_ = FolderRecord(folder_, maker_);
    TableRecords written;
    for (auto& [table, file] : files_) {
      claim(table);
      written[table] = file.close(maker_);
    }
    const std::set<std::string> stale = record_.stale_files(written);
    OutputFile file(staging_.path() / csv_metadata_file, folder_ / csv_metadata_file);
    file.write(record_.next_text(metadata, written, stale));
    file.close();
    stop_if_interrupted();
    staging_.publish(stale);
  }

  [[nodiscard]] std::vector<std::string> older_tables() const override {
    std::vector<std::string> tables = open_dataset(folder_)->tables();
    std::erase_if(tables, [&](const std::string& table) { return files_.contains(table); });
    return tables;
  }

 private:
  TableFile& file_for(const Schema& schema) {
    if (!files_.contains(schema.name)) {
      claim(schema.name);
      const std::string name = csv_file_name(schema.name);
      files_.try_emplace(schema.name, staging_.path() / name, folder_ / name).first->second.write(header_line(schema));
    }
    return files_.at(schema.name);
  }

  Path folder_;
  Maker maker_;
  OutputLock lock_;
  Staging staging_;
  FolderRecord record_;
  std::map<std::string, std::string> checked_stamps_;  ///< of the old tables that may be replaced
  std::map<std::string, TableFile> files_;
  std::vector<char> text_;
};

}  // namespace

std::unique_ptr<DatasetWriter> create_csv(const Path& folder, const Maker& maker) {
  return std::make_unique<CsvDatasetWriter>(folder, maker);
}

}  // namespace kreco::io
