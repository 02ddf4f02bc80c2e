#pragma once

// Stages in their order, and which tables pass between them. A single app is a chain of one.

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

#include "kreco/core/io/ids/id_codes.hpp"
#include "kreco/core/pipeline/stage.hpp"

namespace kreco {

class Chain {
 public:
  struct Link {
    std::string app;
    std::unique_ptr<Stage> stage;
    Plan plan{};
    std::vector<std::size_t> needs{};  ///< places in tables()
    std::vector<std::size_t> makes{};
    std::size_t item_table = 0;
    std::size_t branch = 0;
  };

  struct Table {
    io::Schema schema;
    std::optional<std::size_t> maker{};  ///< a link; none if the table is read
    std::size_t branch = 0;
    bool is_kept = false;
    io::IdWidths ids{};  ///< in files. Those that a stage numbers itself are narrow
  };

  /// Throws if the sources do not suit the configuration.
  using SourceCheck = std::function<void(const Sources&)>;

  /// `keep` names the tables to write; if it is empty, all are. `names_apps` makes a kernel's name `<app>.<kernel>`.
  Chain(std::vector<Link> links, std::vector<std::string> keep, bool names_apps, SourceCheck check_sources = {})
      : links_(std::move(links)),
        keep_(std::move(keep)),
        names_apps_(names_apps),
        check_sources_(std::move(check_sources)) {}

  /// For files with ids of 64 bits. It must come before plan().
  void set_id_widths(const io::IdWidths& widths) { id_codes_ = io::IdCodes(widths); }
  /// Binds each table that a stage needs to the latest stage before it that makes one of that name, or else to the
  /// input. Throws an InputError for a table or column that nothing provides. It may be called once.
  void plan(const io::DatasetReader& input, const io::DatasetReader& conditions);
  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch);

  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }
  /// Those of the conditions.
  [[nodiscard]] const io::IdCodes& id_codes() const { return id_codes_; }
  [[nodiscard]] std::string leading_table() const { return links_[0].stage->leading_table(); }
  [[nodiscard]] bool names_apps() const { return names_apps_; }
  /// The name of an app's kernel or count in this chain.
  [[nodiscard]] std::string qualified(const std::string& app, const std::string& name) const;
  /// A table that a stage makes, as messages name it.
  [[nodiscard]] std::string location(const Table& table) const;

  /// Stages with no table in common may have different events, so each such branch is streamed by itself.
  [[nodiscard]] std::size_t branches() const { return branches_; }
  /// The tables that a branch reads, as files have them. The first leads.
  [[nodiscard]] std::vector<io::Schema> inputs(std::size_t branch) const;
  [[nodiscard]] bool has_events(std::size_t branch = 0) const;
  /// The tables that are kept, likewise.
  [[nodiscard]] std::vector<io::Schema> outputs() const;
  [[nodiscard]] bool needs_all_rows() const { return links_[0].plan.needs_all_rows; }
  [[nodiscard]] bool needs_one_worker() const {
    return std::ranges::any_of(links_,
                               [](const Link& link) { return link.plan.needs_one_worker || link.plan.needs_all_rows; });
  }
  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  std::size_t bind(const Link& link, const io::Schema& need);
  void find_branches();
  void add_run_columns(const io::DatasetReader& input);
  void choose_kept();
  void follow_wide_ids();

  std::vector<Link> links_;
  std::vector<std::string> keep_;
  bool names_apps_;
  SourceCheck check_sources_;
  std::vector<Table> tables_;
  std::size_t branches_ = 0;
  io::IdCodes id_codes_;
};

}  // namespace kreco
