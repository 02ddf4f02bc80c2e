#include "kreco/apps/job/job.hpp"

#include <algorithm>

#include "kreco/core/config/launch_config.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/output/staging.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {
namespace {

using ValueKind = io::YamlValue::Kind;

std::vector<io::Path> read_inputs(io::Config& config) {
  const auto entry = config.entries().find("input");
  std::vector<io::Path> inputs;
  if (entry != config.entries().end() && entry->second.kind == ValueKind::list) {
    for (const std::string& item : entry->second.items) inputs.push_back(entry->second.folder / item);
    return inputs;
  }
  io::Path input;
  config.read("input", input);
  if (!input.empty()) inputs.push_back(input);
  return inputs;
}

EventRange read_events(io::Config& config) {
  const auto entry = config.entries().find("events");
  if (entry == config.entries().end()) return {};
  const std::string text = entry->second.kind == ValueKind::scalar ? entry->second.items[0] : "";
  const auto bound = [](const std::string& digits, std::size_t open) {
    return digits.empty() ? open : io::parse_number<std::size_t>(digits);
  };
  if (const std::size_t colon = text.find(':'); colon != std::string::npos) {
    const auto first = bound(text.substr(0, colon), 0);
    const auto end = bound(text.substr(colon + 1), EventRange().end);
    if (first && end && *first <= *end) {
      config.record("events", text);
      return {*first, *end};
    }
  }
  throw ParameterError(
      "events",
      "must be A:B, for the events from place A up to but not including B, such as 0:100, not " + io::quote(text));
}

/// A lone thread is fastest on batches that stay in its cache. More threads need more events to share out evenly.
std::size_t automatic_batch_rows(const Machine& machine) {
  // With its buffers' margins and a second batch in flight, no app needs more than this.
  constexpr std::size_t device_bytes_per_row = 1024;
  if (!machine.is_host)
    return std::clamp<std::size_t>(machine.free_memory / device_bytes_per_row, 1, device_batch_rows);
  return machine.threads == 1 ? 12'000 : std::min(200'000, 25'000 * machine.threads);
}

}  // namespace

Job read_job(const Algorithm& algorithm, Stage& stage, io::Config& config, const Machine& machine,
             const std::vector<io::Path>& inputs) {
  Job job;
  if (inputs.size() == 1) config.set_flag("input", inputs[0]);
  job.inputs = inputs.size() > 1 ? inputs : read_inputs(config);
  job.events = read_events(config);
  config.read("conditions", job.conditions);
  config.read("output", job.output);
  stage.configure(config);
  std::vector<std::string> all_kernels;
  for (const Algorithm& any : suite()) all_kernels.insert(all_kernels.end(), any.kernels.begin(), any.kernels.end());
  job.launch = io::read_launch(config, machine.backend, algorithm.kernels, all_kernels);
  std::vector<std::string> foreign = sections_of_others(algorithm.name);
  foreign.insert(foreign.end(), {"simulation", "study"});
  // These two were read without the configuration's knowledge.
  if (job.inputs.size() > 1 || config.entries().contains("input")) foreign.emplace_back("input");
  if (config.entries().contains("events")) foreign.emplace_back("events");
  config.refuse_unknown_keys(foreign);
  return job;
}

std::string effective_configuration(const Job& job, const io::Config& config) {
  std::string text = config.effective();
  if (text.starts_with("input:")) return text;
  io::YamlValue inputs{ValueKind::list};
  for (const io::Path& input : job.inputs) inputs.items.push_back(std::filesystem::absolute(input));
  return io::format_yaml({{"input", inputs}}) + text;
}

std::string given_configuration(const io::Config& config) {
  std::vector<std::pair<std::string, io::YamlValue>> entries;
  for (auto [key, value] : config.entries()) {
    if (key == "input" || key == "conditions" || key == "output") {
      for (std::string& path : value.items) path = std::filesystem::absolute(value.folder / path);
    }
    if (value.kind != ValueKind::nothing) entries.emplace_back(key, std::move(value));
  }
  return io::format_yaml(entries);
}

void protect_sources(const io::Path& target, const Job& job, const io::Path& config_file) {
  for (const io::Path& input : job.inputs) io::refuse_overwrite(target, input, "input");
  io::refuse_overwrite(target, job.conditions, "conditions");
  io::refuse_overwrite(target, config_file, "configuration");
}

std::unique_ptr<io::DatasetReader> open_input(const io::Path& path, const Stage& stage) {
  return io::open_dataset(path, {.single_table = stage.input().name});
}

bool has_events(const Stage& stage) { return stage.input().find("event") != nullptr; }

io::BatchSize batch_size(const LaunchSettings& launch, const Machine& machine) {
  // Most team kernels give a host's thread a whole event.
  return {.events = launch.batch_events.value,
          .rows = automatic_batch_rows(machine),
          .sharers = static_cast<std::size_t>(machine.is_host ? machine.threads : 1)};
}

}  // namespace kreco::apps
