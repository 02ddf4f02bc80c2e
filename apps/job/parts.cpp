#include "kreco/apps/job/parts.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commit.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {
namespace {

namespace fs = std::filesystem;

constexpr const char* plan_file = "kreco-plan.txt";

std::string describe_files(const io::Path& dataset) {
  std::set<fs::path> files;
  if (fs::is_directory(dataset)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(dataset)) {
      // A job's log or its output may share the folder.
      if (entry.is_regular_file() && io::lower_case(entry.path().extension().string()) == ".csv") files.insert(entry);
    }
  } else if (!dataset.empty()) {
    files.insert(dataset);
  }
  std::string text;
  for (const fs::path& file : files) {
    text += fmt::format("{}: {} bytes, time {}\n", fs::canonical(file).string(), fs::file_size(file),
                        fs::last_write_time(file).time_since_epoch().count());
  }
  return text;
}

/// Appends a text file, with or without its first line, and returns the lines that it appended.
std::size_t append_lines(const fs::path& source, bool with_header, io::OutputFile& target) {
  std::ifstream stream(source, std::ios::binary);
  if (!with_header) stream.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::size_t lines = 0;
  for (std::vector<char> block(1 << 18); stream;) {
    stop_if_interrupted();
    stream.read(block.data(), std::ssize(block));
    const std::string_view text(block.data(), stream.gcount());
    lines += std::ranges::count(text, '\n');
    target.write(text);
  }
  if (!stream.eof()) throw std::runtime_error(source.string() + ": cannot read this part of the output");
  return lines;
}

}  // namespace

PartFolder::PartFolder(const io::Path& output, io::Maker maker)
    : output_(output), maker_(std::move(maker)), path_(fs::absolute(output).lexically_normal()) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  path_ += ".parts";
}

io::Path PartFolder::part(std::size_t number) const {
  return path_ / fmt::format("{:06}{}", number, io::is_hdf5(output_) ? ".h5" : "");
}

void PartFolder::claim_output() { io::create_dataset(output_, maker_); }

bool PartFolder::has_whole_part(std::size_t number) const { return fs::exists(part(number)); }

void PartFolder::write_part(std::size_t number, const io::Metadata& metadata,
                            const std::function<void(io::DatasetWriter&)>& fill) const {
  const auto writer = io::create_dataset(part(number), maker_);
  fill(*writer);
  writer->commit(metadata);
}

bool PartFolder::exists() const { return fs::exists(path_ / plan_file); }

void PartFolder::begin(const std::string& identity, std::size_t cuts) const {
  remove();
  if (fs::exists(path_) && !(fs::is_directory(path_) && fs::is_empty(path_))) {
    throw InputError(path_.string() + ": the output's parts would go here, but kreco did not make this. Move it away");
  }
  ReportFile(path_ / plan_file).write_text(fmt::format("{}\n{}", cuts, identity));
}

std::size_t PartFolder::resume(const std::string& identity) const {
  std::ifstream plan(path_ / plan_file, std::ios::binary);
  std::size_t cuts = 0;
  plan >> cuts;
  if (cuts == 0 || std::string(std::istreambuf_iterator<char>(plan), {}) != "\n" + identity) {
    throw InputError(path_.string() +
                     ": these parts come from other input, settings or another kreco. To start again, drop --resume");
  }
  return cuts;
}

void PartFolder::remove() const {
  if (!exists()) return;
  // The plan goes last, so that the folder is known as ours for as long as it holds anything.
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (entry.path().filename() != plan_file) fs::remove_all(entry);
  }
  fs::remove_all(path_);
}

std::vector<std::size_t> PartFolder::join(std::size_t parts, const std::vector<io::Schema>& tables,
                                          const io::Metadata& metadata) const {
  return io::is_hdf5(output_) ? join_rows(parts, tables, metadata) : join_text(parts, tables, metadata);
}

std::vector<std::size_t> PartFolder::join_rows(std::size_t parts, const std::vector<io::Schema>& tables,
                                               const io::Metadata& metadata) const {
  std::vector<std::size_t> rows;
  const auto output = io::create_dataset(output_, maker_);
  for (const io::Schema& schema : tables) {
    io::Table table(schema);
    output->append(table);
    std::size_t& count = rows.emplace_back();
    for (std::size_t number = 0; number < parts; ++number) {
      const auto dataset = io::open_dataset(part(number));
      for (const auto reader = dataset->open(schema); reader->read(table, 4 * schema.rows_per_step()) > 0;) {
        stop_if_interrupted();
        output->append(table);
        count += table.rows();
        table.resize(0);
      }
    }
  }
  commit(*output, output_, metadata);
  return rows;
}

/// Writing numbers as text is slow, so the ranks have done it, and their lines are only copied.
std::vector<std::size_t> PartFolder::join_text(std::size_t parts, const std::vector<io::Schema>& tables,
                                               const io::Metadata& metadata) const {
  io::Staging staging(output_, io::Staging::Kind::folder);
  io::create_dataset(staging.path(), maker_)->commit(metadata);
  std::vector<std::size_t> rows;
  for (const io::Schema& schema : tables) {
    const std::string name = schema.name + ".csv";
    io::OutputFile file(staging.path() / name, output_ / name);
    std::size_t lines = 0;
    for (std::size_t number = 0; number < parts; ++number)
      lines += append_lines(part(number) / name, number == 0, file);
    file.close();
    rows.push_back(lines - 1);
  }
  stop_if_interrupted();
  staging.publish();
  warn_of_misleading_name(output_);
  for (const std::string& table : io::open_dataset(output_)->tables()) {
    if (std::ranges::count(tables, table, &io::Schema::name) == 0) warn_of_older_table(output_, table);
  }
  return rows;
}

std::string identity_of(const Job& job, const io::Metadata& metadata) {
  std::string text = fmt::format("kreco {} on {}\n", metadata.program_version, metadata.backend);
  for (const auto& [key, value] : io::parse_yaml(metadata.configuration, "the configuration")) {
    if (key.starts_with("launch.") || key == "input" || key == "conditions" || key == "output") continue;
    text += fmt::format("{}: {}\n", key, fmt::join(value.items, ", "));
  }
  for (const io::Path& input : job.inputs) text += describe_files(input);
  return text + "conditions:\n" + describe_files(job.conditions);
}

}  // namespace kreco::apps
