#pragma once

// A dataset is a set of named tables: an HDF5 file if the path ends in .h5 or .hdf5, else a folder of CSV files.
// To read, a single CSV file will also do.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kreco/core/io/metadata.hpp"
#include "kreco/core/io/table.hpp"

namespace kreco::io {

using Path = std::filesystem::path;

/// A place between two rows of a table. It holds for every reader of that table, whatever its columns and in whichever
/// process, and may travel as bytes.
struct TablePosition {
  std::uint64_t row = 0;  ///< the rows before it

  /// In CSV, a known place at or before `row`, from which seeking passes over lines. All zeros mean the file's start.
  struct Landmark {
    std::uint64_t row = 0;
    std::uint64_t byte = 0;
    std::uint64_t line = 0;
  } landmark{};

  /// For a row inside a read: take the position before the read, and add the row's place among those read.
  [[nodiscard]] TablePosition after(std::uint64_t rows) const { return {row + rows, landmark}; }
};

class TableReader {
 public:
  virtual ~TableReader() = default;

  /// Appends up to `most` rows, and returns their number. It is below `most` only at the end.
  virtual std::size_t read(Table& table, std::size_t most) = 0;

  /// True for CSV and HDF5. If it is false, the next two throw a std::logic_error.
  [[nodiscard]] virtual bool can_seek() const { return false; }
  /// Where the next read() begins.
  [[nodiscard]] virtual TablePosition position() const;
  /// Goes forwards or back, at most to the end. Messages still count rows and lines from the table's start.
  virtual void seek(const TablePosition& position);

  /// Whether each column is stored by itself. Then the reader can seek, and has the next two: with them a caller finds
  /// where an event ends, and reads the other columns just that far. If not, they throw a std::logic_error.
  [[nodiscard]] virtual bool is_columnar() const { return false; }
  /// As read(), but only `run` and `event` get their values.
  virtual std::size_t read_events(Table& table, std::size_t most);
  /// Gives the other columns their values. The table's rows are those just before position().
  virtual void read_rest(Table& table);
};

/// A hash of each row's value in a column of numbers or text. It serves to tell rows apart.
using Labels = std::vector<std::uint32_t>;

/// Whatever is wrong with a dataset is thrown as an InputError that says where.
class DatasetReader {
 public:
  virtual ~DatasetReader() = default;

  [[nodiscard]] virtual bool has(const std::string& table) const = 0;
  /// The names of all tables, sorted.
  [[nodiscard]] virtual std::vector<std::string> tables() const = 0;
  /// The files in a CSV folder that are no tables.
  [[nodiscard]] virtual std::vector<Path> other_files() const { return {}; }
  /// A table as messages name it.
  [[nodiscard]] virtual std::string location(const std::string& table) const = 0;
  /// All of a table's columns, in types that hold its values. CSV has no types, so this reads the whole file, and
  /// prefers those of `usual`, which also names the table.
  [[nodiscard]] virtual Schema describe(const Schema& usual) const = 0;
  /// The entries in a row of a column: 1 for a scalar, and 0 if there is no such column or table.
  [[nodiscard]] virtual int width_of(const std::string& table, const std::string& column) const = 0;
  [[nodiscard]] virtual std::optional<Metadata> metadata() const = 0;

  // The defaults of these two go through describe(), which suits tables in memory. A wrapper of a file must forward
  // them, since describe() reads a whole CSV file and refuses text.
  /// The names of a table's columns as they are stored, so in CSV `adc_0`, `adc_1` and so on.
  [[nodiscard]] virtual std::vector<std::string> columns(const std::string& table) const;
  /// The labels of the first `most` rows, for each of some columns(). A column that is not scalar has none.
  [[nodiscard]] virtual std::vector<Labels> labels(const std::string& table, const std::vector<std::string>& columns,
                                                   std::size_t most) const;

  /// Reads the schema's columns, in the schema's types, and ignores all others, except that it refuses a near miss of
  /// an absent optional column. A table without the `event` column that the schema asks for is event 0.
  [[nodiscard]] std::unique_ptr<TableReader> open(const Schema& schema) const;
  [[nodiscard]] Table read_all(const Schema& schema) const;

 private:
  /// Leaves absent optional columns alone, and names them in `absent` by their place in the schema.
  [[nodiscard]] virtual std::unique_ptr<TableReader> open_table(const Schema& schema,
                                                                std::vector<std::size_t>& absent) const = 0;
};

/// Whether the dataset has the table. If not, a table whose name is a near miss of it is refused.
bool has_optional_table(const DatasetReader& dataset, const std::string& table);

/// Whether the table `known.name` has the column. If not, a column whose name is a near miss of it is refused, unless
/// it is one of `known.fields`.
bool has_optional_column(const DatasetReader& dataset, const Schema& known, const std::string& column);

/// Refuses a table in which two collisions would be taken for one event. Without an `event` column, that is one whose
/// `schema.unique` columns repeat across the values of an ignored column. Without a `run` column, it is also one where
/// a column such as `RunNumber` changes within an event. Call it once for each input table of events.
void require_single_event(const DatasetReader& dataset, const Schema& schema);

struct OpenOptions {
  std::string single_table{};          ///< the table that a single CSV file holds. Default: the file's stem
  std::vector<std::string> dropped{};  ///< columns that count as absent, in lower case
};

std::unique_ptr<DatasetReader> open_dataset(const Path& path);
std::unique_ptr<DatasetReader> open_dataset(const Path& path, const OpenOptions& options);

bool is_hdf5(const Path& path);
bool hdf5_is_built();

}  // namespace kreco::io
