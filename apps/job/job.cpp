#include "kreco/apps/job/job.hpp"

#include <algorithm>

#include "kreco/core/config/launch_config.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {
namespace {

namespace fs = std::filesystem;

/// As seen from the folder that holds the output, or just the name of what lies outside that.
std::string path_to_record(const io::Path& path, const io::Path& output) {
  const auto whole = [](const io::Path& given) {
    const io::Path normal = fs::absolute(given).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
  };
  const io::Path relative = whole(path).lexically_relative(whole(output.empty() ? path : output).parent_path());
  return relative.empty() || *relative.begin() == ".." ? whole(path).filename() : relative;
}

void record_paths(const Job& job, io::Config& config) {
  std::vector<std::string> inputs;
  inputs.reserve(job.inputs.size());
  for (const io::Path& input : job.inputs) inputs.push_back(path_to_record(input, job.output));
  if (inputs.size() == 1) config.record("input", inputs[0]);
  if (inputs.size() > 1) config.record("input", inputs);
  if (!job.conditions.empty()) config.record("conditions", path_to_record(job.conditions, job.output));
  if (!job.output.empty()) config.record("output", path_to_record(job.output, job.output));
}

std::vector<io::KernelKey> kernel_keys(const Chain& chain) {
  std::vector<io::KernelKey> keys;
  for (const Algorithm& any : suite()) {
    const bool runs = std::ranges::count(chain.links(), any.name, &Chain::Link::app) > 0;
    for (const std::string& kernel : any.kernels)
      keys.push_back({any.name, kernel, runs ? chain.qualified(any.name, kernel) : ""});
  }
  return keys;
}

EventRange read_events(io::Config& config) {
  std::string text;
  config.read("events", text);
  if (!config.entries().contains("events")) return {};
  const auto bound = [](const std::string& digits, std::size_t open) {
    return digits.empty() ? open : io::parse_number<std::size_t>(digits);
  };
  if (const std::size_t colon = text.find(':'); colon != std::string::npos) {
    const auto first = bound(text.substr(0, colon), 0);
    const auto end = bound(text.substr(colon + 1), EventRange().end);
    if (first && end && *first <= *end) return {*first, *end};
  }
  throw ParameterError(
      "events",
      "must be A:B, for the events from place A up to but not including B, such as 0:100, not " + io::quote(text));
}

}  // namespace

Job read_job(const Algorithm& algorithm, io::Config& config, const Machine& machine,
             const std::vector<io::Path>& inputs) {
  Job job;
  if (!inputs.empty()) config.set_flag("input", inputs[0]);
  config.read("input", job.inputs);
  if (!inputs.empty()) job.inputs = inputs;
  config.read("conditions", job.conditions);
  config.read("output", job.output);
  record_paths(job, config);
  job.events = read_events(config);
  const Chain chain = read_chain(algorithm, config);
  job.launch = io::read_launch(config, machine.backend, kernel_keys(chain));
  std::vector<std::string> foreign = sections_of_others(chain);
  foreign.insert(foreign.end(), {"simulation", "study"});
  config.refuse_unknown_keys(foreign);
  return job;
}

std::string given_configuration(const io::Config& config, const io::Path& folder) {
  std::vector<std::pair<std::string, io::YamlValue>> entries;
  for (auto [key, value] : config.entries()) {
    if (key == "input" || key == "conditions" || key == "output") {
      for (std::string& path : value.items) {
        const io::Path whole = fs::absolute(value.folder / path);
        path = folder.empty() ? whole : fs::proximate(whole, folder);
      }
    }
    if (value.kind != io::YamlValue::Kind::nothing) entries.emplace_back(key, std::move(value));
  }
  return io::format_yaml(entries);
}

void protect_sources(const io::Path& target, const Job& job, const io::Path& config_file) {
  for (const io::Path& input : job.inputs) io::refuse_overwrite(target, input, "input");
  io::refuse_overwrite(target, job.conditions, "conditions");
  io::refuse_overwrite(target, config_file, "configuration");
}

std::unique_ptr<io::DatasetReader> open_input(const io::Path& path, const Chain& chain) {
  return io::open_dataset(path, {.single_table = chain.leading_table()});
}

std::shared_ptr<const io::DatasetReader> open_input(const Job& job, std::size_t number, const Chain& chain) {
  if (job.opened_input) return job.opened_input;
  return open_input(job.inputs[number], chain);
}

}  // namespace kreco::apps
