#include "kreco/core/io/csv/file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/csv/syntax.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

constexpr auto not_found = std::string_view::npos;

/// What to say of a file that begins so, if it is no CSV.
std::optional<std::string_view> foreign_format(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with("\x89HDF")) return "this is HDF5. Its name must end in .h5 or .hdf5";
  if (start.starts_with("root\0"sv)) return "this is a ROOT file. The Python package kreco converts it";
  if (start.starts_with("\x1f\x8b")) return "this is compressed with gzip. Unpack it first";
  if (start.starts_with("PK\x03\x04")) return "this is an Excel workbook or a zip archive. Save the table as CSV";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || start.substr(0, 64).find('\0') != not_found) {
    return "this is UTF-16 or not text at all. Save it as CSV in UTF-8";
  }
  return std::nullopt;
}

}  // namespace

CsvFile::CsvFile(std::filesystem::path path) : path_(std::move(path)), stream_(path_, std::ios::binary) {
  if (!stream_) throw InputError(path_.string() + ": " + std::generic_category().message(errno));
  std::error_code unknown;
  buffer_.resize(std::clamp<std::uintmax_t>(std::filesystem::file_size(path_, unknown), 64, 256 << 10));
  read_header();
}

std::vector<std::string> CsvFile::header_without(const std::vector<std::string>& dropped) const {
  std::vector<std::string> names = header();
  for (const std::string& name : dropped) std::ranges::replace(names, name, std::string());
  return names;
}

TablePosition CsvFile::position() const { return {row_, {row_, bytes_buffered_ - unread_.size(), line_}}; }

void CsvFile::seek(const TablePosition& position) {
  go_to(position.landmark.byte == 0 ? first_row_ : position.landmark);
  while (row_ < position.row && next_row()) {
  }
}

void CsvFile::go_to(const TablePosition::Landmark& landmark) {
  stream_.clear();
  stream_.seekg(static_cast<std::streamoff>(landmark.byte));
  unread_ = {};
  bytes_buffered_ = landmark.byte;
  line_ = landmark.line;
  row_ = landmark.row;
}

void CsvFile::start_reading() {
  refill();
  if (const auto complaint = foreign_format(unread_))
    throw InputError(fmt::format("{}: {}", path_.string(), *complaint));
  if (unread_.starts_with("\xEF\xBB\xBF")) unread_.remove_prefix(3);
  line_end_ = unread_.find('\n') == not_found && unread_.find('\r') != not_found ? '\r' : '\n';
}

bool CsvFile::refill() {
  const std::size_t kept = unread_.size();
  if (kept >= longest_line) {
    throw InputError(fmt::format("{}, line {}: a line or a quoted cell runs over {} MiB", path_.string(), line_ + 1,
                                 longest_line >> 20));
  }
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  if (kept == buffer_.size()) buffer_.resize(2 * kept);
  stream_.read(buffer_.data() + kept, static_cast<std::streamsize>(buffer_.size() - kept));
  if (stream_.bad()) throw InputError(path_.string() + ": cannot be read: " + std::generic_category().message(errno));
  unread_ = {buffer_.data(), kept + static_cast<std::size_t>(stream_.gcount())};
  bytes_buffered_ += unread_.size() - kept;
  return unread_.size() > kept;
}

std::optional<std::string_view> CsvFile::next_line() {
  constexpr std::size_t most_lines_in_a_cell = 1000;
  std::size_t searched = 0;
  for (std::size_t lines = 1;;) {
    const std::size_t end = unread_.find(line_end_, searched);
    if (end == not_found && refill()) continue;
    if (unread_.empty()) return std::nullopt;
    std::string_view line = unread_.substr(0, end);
    if (line.find('"') != not_found && (lines > 1 || !csv::is_blank_or_comment(line)) &&
        csv::ends_in_quotes(line, searched)) {
      if (end == not_found || ++lines > most_lines_in_a_cell) {
        throw InputError(fmt::format("{}, line {}: a quote is never closed", path_.string(), line_ + 1));
      }
      searched = end + 1;
      continue;
    }
    unread_.remove_prefix(std::min(unread_.size(), line.size() + 1));
    line_ += lines;
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }
}

// A first cell such as #N/A or #7 must not make its row vanish. A row that is commented out has a space after the #.
bool CsvFile::is_row_with_hash(std::string_view line) const {
  if (header().empty() || !line.starts_with('#') || line.starts_with("# ")) return false;
  if (header().size() > 1) return csv::split(line, separator()).size() == header().size();
  // Any comment has one cell, so only a spreadsheet's errors count: #N/A, #DIV/0!, #NAME? and the like.
  return line == "#N/A" || (line.find(' ') == not_found && (line.ends_with('!') || line.ends_with('?')));
}

std::optional<std::string_view> CsvFile::next_row() {
  std::optional<std::string_view> line = next_line();
  if (line && csv::is_blank_or_comment(*line)) line = skip_to_row(line);
  if (line) ++row_;
  return line;
}

/// The first row from this line on.
std::optional<std::string_view> CsvFile::skip_to_row(std::optional<std::string_view> line) {
  std::size_t blank_line = 0;
  for (; line && csv::is_blank_or_comment(*line) && !is_row_with_hash(*line); line = next_line()) {
    if (!has_one_column_ || line->find('#') != not_found) continue;
    if (blank_line == 0) blank_line = line_;
    if (line->find('"') != not_found) break;  // pandas writes a missing value as "", so it counts even at the end
  }
  if (line && blank_line > 0) {
    throw InputError(
        fmt::format("{}, row {} (line {}): the cell is empty, since in a table of one column an empty "
                    "line is a row. Write nan for no value, or delete the line",
                    path_.string(), row_ + 1, blank_line));
  }
  return line;
}

void CsvFile::read_header() {
  constexpr std::size_t most_lines = 100;
  std::vector<std::string> lines;
  std::string comment;
  start_reading();
  const TablePosition::Landmark start = position().landmark;
  TablePosition::Landmark below_comment;
  for (std::size_t bytes = 0; lines.size() < most_lines && bytes < longest_line;) {
    const auto line = next_line();
    if (!line) break;
    if (!csv::is_blank_or_comment(*line)) {
      bytes += lines.emplace_back(*line).size();
    } else if (lines.empty() && line->starts_with('#')) {
      comment = line->substr(1);
      below_comment = position().landmark;
    }
  }
  if (lines.empty()) throw InputError(path_.string() + ": the file is empty; a table needs at least its header");

  std::optional<csv::Header> header = csv::find_header(lines, comment);
  if (!header) throw InputError(path_.string() + ": there is no header with the names of the columns");
  if (header->names.size() > csv::most_columns) {
    throw InputError(fmt::format("{}: it has over {} columns", path_.string(), fmt::group_digits(csv::most_columns)));
  }
  go_to(header->lines == 0 ? below_comment : start);
  for (std::size_t line = 0; line < header->lines; ++line) next_row();
  header_ = std::move(*header);
  has_one_column_ = std::ranges::count(header_.names, "") + 1 == std::ssize(header_.names);
  row_ = 0;
  first_row_ = position().landmark;
}

std::vector<std::string> CsvFile::cells(std::string_view row) const {
  std::vector<std::string> cells = csv::split(row, separator());
  const auto tail_is_empty = [](const std::vector<std::string>& texts, std::size_t from) {
    return std::ranges::all_of(std::span(texts).subspan(std::min(from, texts.size())), &std::string::empty);
  };
  if (cells.size() > csv::most_columns || !tail_is_empty(cells, header().size()) ||
      !tail_is_empty(header(), cells.size())) {
    const bool ends_the_file = row.data() + row.size() == unread_.data() && cells.size() < header().size();
    throw InputError(fmt::format("{}: the header has {} cells, and this row {}{}", where(), header().size(),
                                 cells.size(), ends_the_file ? ". The file seems to be cut short" : ""));
  }
  cells.resize(header().size());
  return cells;
}

std::string CsvFile::where() const { return fmt::format("{}, row {} (line {})", path_.string(), row_, line_); }

RowError CsvFile::cell_error(std::size_t column, const std::string& complaint) const {
  return {path_.string(), row_ - 1, printable(header()[column]), complaint, line_};
}

}  // namespace kreco::io
