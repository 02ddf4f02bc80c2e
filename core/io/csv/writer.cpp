#include <cmath>
#include <cstring>
#include <map>
#include <sstream>

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/output/staging.hpp"
#include "kreco/core/io/output/writers.hpp"

namespace kreco::io {
namespace {

std::string header_cell(const std::string& name) {
  if (name.find_first_of(",;\t\"\r\n#") == std::string::npos) return name;
  std::string cell = "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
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
  }
  return fmt::format_to(text, FMT_COMPILE("{}"), value);
}

std::string yaml_string(const std::string& text) {
  YAML::Emitter yaml;
  yaml << YAML::DoubleQuoted << text;
  return yaml.c_str();
}

bool is_yaml(const std::string& text) {
  try {
    YAML::Load(text);
    return true;
  } catch (const YAML::Exception&) {
    return false;
  }
}

std::string metadata_text(const Metadata& metadata) {
  const std::string head =
      fmt::format("format_version: {}\nprogram_version: {}\nbackend: {}\nconfiguration:", format_version,
                  yaml_string(metadata.program_version), yaml_string(metadata.backend));
  std::string nested = head + "\n";
  std::istringstream lines(metadata.configuration);
  for (std::string line; std::getline(lines, line);) nested += "  " + line + "\n";
  // A copied dataset may bring any text, which must not make the copy unreadable.
  return is_yaml(nested) ? nested : head + " " + yaml_string(metadata.configuration) + "\n";
}

class CsvDatasetWriter : public DatasetWriter {
 public:
  explicit CsvDatasetWriter(const Path& folder) : folder_(folder), staging_(folder, Staging::Kind::folder) {
    const Path metadata = folder / csv_metadata_file;
    if (std::filesystem::exists(metadata) && !open_csv(folder)->metadata()) {
      throw InputError(metadata.string() + ": the output would replace this file, which kreco did not write");
    }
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
    OutputFile& file = file_for(table.schema());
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

  void commit(const Metadata& metadata) override {
    open(csv_metadata_file).write(metadata_text(metadata));
    for (auto& [name, file] : files_) file.close();
    staging_.publish();
  }

  [[nodiscard]] std::vector<std::string> older_tables() const override {
    std::vector<std::string> tables = open_csv(folder_)->tables();
    std::erase_if(tables, [&](const std::string& table) { return files_.contains(table + ".csv"); });
    return tables;
  }

 private:
  OutputFile& open(const std::string& name) {
    return files_.try_emplace(name, staging_.path() / name, folder_ / name).first->second;
  }

  OutputFile& file_for(const Schema& schema) {
    const std::string name = schema.name + ".csv";
    if (!files_.contains(name)) open(name).write(header_line(schema));
    return files_.at(name);
  }

  Path folder_;
  Staging staging_;
  std::map<std::string, OutputFile> files_;
  std::vector<char> text_;
};

}  // namespace

std::unique_ptr<DatasetWriter> create_csv(const Path& folder, const Maker& /*maker*/) {
  return std::make_unique<CsvDatasetWriter>(folder);
}

}  // namespace kreco::io
