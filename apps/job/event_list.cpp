#include "kreco/apps/job/event_list.hpp"

#include <algorithm>

namespace kreco::apps {

void copy_event_list(const Job& job, const Chain& chain, io::DatasetWriter& output) {
  if (job.events != EventRange() || !chain.has_events()) return;
  io::Schema schema{"events", {io::event_field()}};
  if (chain.inputs(0)[0].find("run") != nullptr) schema.fields.insert(schema.fields.begin(), io::run_field());
  const auto has_list = [&](const io::Path& path) {
    const auto input = open_input(path, chain);
    return std::ranges::all_of(schema.fields,
                               [&](const io::Field& field) { return input->width_of(schema.name, field.name) == 1; });
  };
  if (!std::ranges::all_of(job.inputs, has_list)) return;
  try {
    output.claim(schema.name);
  } catch (const InputError&) {
    return;  // An earlier app has left the list in this CSV folder.
  }

  io::Table rows(schema);
  output.append(rows);
  for (const io::Path& path : job.inputs) {
    const auto input = open_input(path, chain);
    for (const auto reader = input->open(schema); reader->read(rows, schema.rows_per_step()) > 0; rows.resize(0))
      output.append(rows);
  }
}

}  // namespace kreco::apps
