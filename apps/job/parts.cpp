#include "kreco/apps/job/parts.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/apps/commands/commit.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/output/checksum.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/output_file.hpp"
#include "kreco/core/io/output/staging.hpp"

namespace kreco::apps {
namespace {

namespace fs = std::filesystem;

constexpr const char* plan_file = "kreco-plan.txt";
/// A part has this before its name until its checksum is written.
constexpr const char* unfinished_mark = ".kreco-new-";

/// An HDF5 file, or a folder's CSV files. A job's log may lie in the folder too.
std::set<fs::path> data_files_of(const io::Path& dataset) {
  if (!fs::is_directory(dataset)) return {dataset};
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(dataset)) {
    if (entry.is_regular_file() && io::has_csv_extension(entry)) files.insert(entry);
  }
  return files;
}

std::string describe_files(const io::Path& dataset) {
  if (dataset.empty()) return "";
  std::set<fs::path> files = data_files_of(dataset);
  for (const fs::path& linked : io::linked_hdf5_files(dataset)) files.insert(linked);
  std::set<std::string> lines;
  for (const fs::path& file : files) {
    // The checksum tells folders apart without disclosing their paths.
    const fs::path whole = fs::canonical(file);
    lines.insert(fmt::format("{} in folder {}: {} bytes, time {}\n", whole.filename().string(),
                             io::checksum_of_text(whole.parent_path().string()), fs::file_size(file),
                             fs::last_write_time(file).time_since_epoch().count()));
  }
  return fmt::to_string(fmt::join(lines, ""));
}

/// Whether a job has put this into the folder of parts, apart from the plan.
bool is_part_or_litter(const fs::path& path) {
  const std::string stem = path.stem();
  const bool is_number = stem.size() >= 6 && stem.find_first_not_of("0123456789") == std::string::npos;
  const std::string extension = path.extension();
  return stem.starts_with(".kreco-") ||
         (is_number && (extension.empty() || extension == ".h5" || extension == ".xxh3"));
}

}  // namespace

PartFolder::PartFolder(const io::Path& output, io::Maker maker)
    : output_(output), maker_(std::move(maker)), path_(fs::absolute(output).lexically_normal()) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  path_ += ".parts";
  set_interrupt_message("interrupted; --resume goes on from the finished parts in " + path_.string());
}

io::Path PartFolder::part(std::size_t number) const {
  return path_ / fmt::format("{:06}{}", number, io::is_hdf5(output_) ? ".h5" : "");
}

io::Path PartFolder::checksum_file(std::size_t number) const { return part(number).replace_extension(".xxh3"); }

/// The plan counts too, since it decides which events a part holds. The bytes are read without the HDF5 library, which
/// can crash on a damaged file.
std::string PartFolder::checksums_of(const io::Path& dataset) const {
  std::string text = io::checksum_of_file(path_ / plan_file) + " plan\n";
  for (const fs::path& file : data_files_of(dataset)) {
    stop_if_interrupted();
    text += fmt::format("{} {}\n", io::checksum_of_file(file), file.lexically_relative(dataset).string());
  }
  return text;
}

void PartFolder::claim_output(const std::vector<io::Schema>& tables) {
  writer_ = io::create_dataset(output_, maker_);
  for (const io::Schema& table : tables) writer_->claim(table.name);
}

std::optional<PartFolder::Numbers> PartFolder::numbers_of_whole_part(std::size_t number) const {
  std::ifstream recorded(checksum_file(number), std::ios::binary);
  std::string line;
  if (!std::getline(recorded, line) ||
      std::string(std::istreambuf_iterator<char>(recorded), {}) != checksums_of(part(number)))
    return std::nullopt;
  std::istringstream numbers(line);
  return Numbers(std::istream_iterator<std::size_t>(numbers), {});
}

void PartFolder::write_part(std::size_t number, const io::Metadata& metadata,
                            const std::function<Numbers(io::DatasetWriter&)>& fill) const {
  const io::Path unfinished = path_ / (unfinished_mark + part(number).filename().string());
  const auto writer = io::create_dataset(unfinished, {maker_.command, true});
  const io::Temporary removed_on_failure(unfinished);
  const Numbers numbers = fill(*writer);
  writer->commit(metadata);
  // Neither this file nor the rename is flushed: if a power cut loses them, the part is made again.
  io::OutputFile checksums(checksum_file(number), checksum_file(number));
  checksums.write(fmt::format("{}\n{}", fmt::join(numbers, " "), checksums_of(unfinished)));
  checksums.close();
  fs::remove_all(part(number));
  fs::rename(unfinished, part(number));
}

bool PartFolder::exists() const { return fs::exists(path_ / plan_file); }

void PartFolder::begin(const std::string& identity, std::size_t cuts) const {
  remove();
  const auto is_litter = [](const fs::path& entry) { return entry.filename().string().starts_with(".kreco-"); };
  if (fs::exists(path_) &&
      !(fs::is_directory(path_) && std::ranges::all_of(fs::directory_iterator(path_), is_litter))) {
    throw InputError(path_.string() + ": the output's parts would go here, but kreco did not make this. Move it away");
  }
  io::Staging plan(path_ / plan_file, io::Staging::Kind::file);
  // The output may be private, and the parts hold the same data.
  std::error_code no_permissions;
  fs::permissions(path_, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, no_permissions);
  io::OutputFile file(plan.path(), path_ / plan_file);
  file.write(fmt::format("{}\n{}", cuts, identity));
  file.close();
  plan.publish();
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
  const Uninterrupted step;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (is_part_or_litter(entry)) fs::remove_all(entry);
  }
  // The plan goes last, so that the folder is known as ours for as long as it holds a part.
  fs::remove(path_ / plan_file);
  if (fs::is_empty(path_)) fs::remove(path_);
}

std::vector<std::size_t> PartFolder::join(std::size_t parts, const std::vector<io::Schema>& tables,
                                          const io::Metadata& metadata) const {
  if (!writer_) throw std::logic_error("the parts are joined before the output is claimed");
  std::vector<std::size_t> rows;
  for (const io::Schema& schema : tables) {
    writer_->append(io::Table(schema));
    std::size_t& count = rows.emplace_back();
    for (std::size_t number = 0; number < parts; ++number) count += writer_->append_from(part(number), schema);
  }
  commit(*writer_, output_, metadata);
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
