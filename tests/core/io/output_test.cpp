// What a writer may replace, and how.

#include <array>
#include <csignal>
#include <cstdio>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/crash_guard.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/output/file_system.hpp"
#include "kreco/core/io/output/folder_update.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using TableNames = std::vector<std::string>;

io::Table table_of_one(const std::string& name, int value) {
  io::Table table({name, {{"x", io::Type::int32}}});
  table.resize(1);
  table.column<int>("x")[0] = value;
  return table;
}

void write_tables(const io::Path& path, const io::Maker& maker, const TableNames& names, int value = 1,
                  const std::string& configuration = "key: 1") {
  const auto writer = io::create_dataset(path, maker);
  for (const std::string& name : names) writer->append(table_of_one(name, value));
  writer->commit({"1.0", "host", configuration});
}

int stored_value(const io::Path& path, const std::string& table) {
  return io::open_dataset(path)->read_all(table_of_one(table, 0).schema()).column<int>("x")[0];
}

/// The dataset in either format, and the file that holds its table `a`.
std::pair<std::string, std::string> output_and_file(bool is_hdf5) {
  if (is_hdf5 && !io::hdf5_is_built()) SKIP("this build has no HDF5");
  return is_hdf5 ? std::pair("out.h5", "out.h5") : std::pair("out", "out/a.csv");
}

ino_t inode_of(const io::Path& path) {
  struct stat status{};
  REQUIRE(stat(path.c_str(), &status) == 0);
  return status.st_ino;
}

TEST_CASE("Only the same command, or a forced one, replaces an output", "[output]") {
  const Sandbox sandbox;
  const auto [name, file] = output_and_file(GENERATE(false, true));
  const io::Path path = sandbox / name;
  write_tables(path, {"first"}, {"a"});
  write_tables(path, {"first"}, {"a"}, 2);
  const auto before = sandbox.contents();
  CHECK_THROWS_WITH(io::create_dataset(path, {"second"})->claim("a"),
                    ContainsSubstring(file) && ContainsSubstring("which first made") && ContainsSubstring("--force"));
  CHECK_THROWS_AS(write_tables(path, {"second"}, {"a"}, 3), InputError);
  CHECK(sandbox.contents() == before);
  CHECK(stored_value(path, "a") == 2);
  write_tables(path, {"second", true}, {"a"}, 4);
  CHECK(stored_value(path, "a") == 4);
  CHECK_THROWS_WITH(write_tables(path, {"first"}, {"a"}), ContainsSubstring("which second made"));
}

TEST_CASE("A user's file is in the way unless it is empty, even if it comes while the job runs", "[output]") {
  const Sandbox sandbox;
  const auto [name, file] = output_and_file(GENERATE(false, true));
  sandbox.write(file, "");
  {
    const auto writer = io::create_dataset(sandbox / name, {"test"});
    writer->append(table_of_one("a", 1));
    sandbox.write(file, "x\n7\n");
    CHECK_THROWS_WITH(writer->commit({}), ContainsSubstring("would replace this file"));
  }
  CHECK_THROWS_WITH(write_tables(sandbox / name, {"test"}, {"a"}), ContainsSubstring("would replace this file"));
  CHECK(sandbox.read(file) == "x\n7\n");
  sandbox.write(file, "");
  write_tables(sandbox / name, {"test"}, {"a"});
  CHECK(stored_value(sandbox / name, "a") == 1);
}

TEST_CASE("An edit is seen whatever the file's size and time, and a copy is no edit", "[output]") {
  const Sandbox sandbox;
  const auto [name, file] = output_and_file(GENERATE(false, true));
  write_tables(sandbox / name, {"test"}, {"a"}, 0x31323334);
  sandbox.succeed("cp -r " + name + " copy_" + name);
  write_tables(sandbox / ("copy_" + name), {"test"}, {"a"});

  const auto time = std::filesystem::last_write_time(sandbox / file);
  sandbox.edit(file, name == file ? "4321" : "825373492", name == file ? "4322" : "825373493");
  std::filesystem::last_write_time(sandbox / file, time);
  CHECK_THROWS_WITH(write_tables(sandbox / name, {"test"}, {"a"}), ContainsSubstring("was changed after it was made"));
}

TEST_CASE("An HDF5 output that the user has added to stays", "[output]") {
  if (!io::hdf5_is_built()) SKIP("this build has no HDF5");
  const Sandbox sandbox;
  sandbox.bring("tests/data/outputs", "h5");
  write_tables(sandbox / "h5/made.h5", {"test"}, {"a"});
  for (const std::string name : {"added_column", "added_note", "added_unit", "renamed_table"}) {
    CHECK_THROWS_WITH(write_tables(sandbox / ("h5/" + name + ".h5"), {"test"}, {"a"}),
                      ContainsSubstring("was changed after it was made"));
  }
}

TEST_CASE("The files that an HDF5 input links to are inputs too", "[output]") {
  if (!io::hdf5_is_built()) SKIP("this build has no HDF5");
  const Sandbox sandbox;
  sandbox.bring("tests/data/outputs", "h5");
  for (const std::string name : {"h5/real.h5", "h5/real_0.h5", "h5/real_1.h5", "real.h5"}) {
    write_tables(sandbox / name, {"test"}, {"t"});
  }
  for (const std::string name : {"external", "indirect", "virtual", "blocks"}) {
    const io::Path input = sandbox / ("h5/" + name + ".h5");
    CHECK_THROWS_WITH(
        io::refuse_overwrite(sandbox / (name == "blocks" ? "h5/real_1.h5" : "h5/real.h5"), input, "input"),
        ContainsSubstring("would overwrite the input, since"));
    CHECK_NOTHROW(io::refuse_overwrite(sandbox / "real.h5", input, "input"));
  }
}

TEST_CASE("A run removes its predecessor's stale tables, and only those", "[output]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / "out";
  sandbox.write("out/unlisted.csv", "x\n5\n");
  write_tables(path, {"other"}, {"others"}, 1, "others_key: 1");
  write_tables(path, {"test"}, {"stale", "edited"}, 1, "old_key: 1");
  sandbox.write("out/edited.csv", "x\n9\n");
  sandbox.write("out/metadata.yaml", sandbox.read("out/metadata.yaml") + "note: from Tuesday\n");
  write_tables(path, {"test"}, {"fresh"});
  CHECK(io::open_dataset(path)->tables() == TableNames{"edited", "fresh", "others", "unlisted"});
  CHECK(io::open_dataset(path)->metadata().value_or(io::Metadata{}).configuration == "key: 1");
  CHECK_THAT(sandbox.read("out/metadata.yaml"),
             ContainsSubstring("others_key: 1") && ContainsSubstring("note: from Tuesday"));

  write_tables(path, {"other"}, {"others"}, 2);
  CHECK(stored_value(path, "fresh") == 1);
  CHECK_THAT(sandbox.read("out/metadata.yaml"), !ContainsSubstring("others_key"));
}

TEST_CASE("Copies gather in a folder, and a copy supersedes only the one that it overlaps", "[output]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / "out";
  write_tables(path, {"copy"}, {"a", "b"}, 1, "");
  write_tables(path, {"copy"}, {"c"}, 1, "");
  CHECK(io::open_dataset(path)->tables() == TableNames{"a", "b", "c"});
  write_tables(path, {"copy"}, {"a"}, 2, "");
  CHECK(io::open_dataset(path)->tables() == TableNames{"a", "c"});
}

TEST_CASE("A metadata.yaml that is not kreco's stays", "[output]") {
  const Sandbox sandbox;
  const std::string text = GENERATE("detector: mine\n", "plain words", "- a list\n", "a: [1\n");
  sandbox.write("out/metadata.yaml", text);
  CHECK_THROWS_WITH(write_tables(sandbox / "out", {"test"}, {"a"}), ContainsSubstring("which kreco did not write"));
  CHECK(sandbox.read("out/metadata.yaml") == text);
  write_tables(sandbox / "out", {"test", true}, {"a"});
  CHECK(stored_value(sandbox / "out", "a") == 1);
}

TEST_CASE("A replaced output keeps its permissions, and is private while it is written", "[output]") {
  using std::filesystem::perms;
  const Sandbox sandbox;
  const auto [name, file] = output_and_file(GENERATE(false, true));
  write_tables(sandbox / name, {"test"}, {"a"});
  const auto mode = static_cast<perms>(GENERATE(0600, 0664, 0440));
  std::filesystem::permissions(sandbox / file, mode);
  const auto writer = io::create_dataset(sandbox / name, {"test"});
  writer->append(table_of_one("a", 2));
  int work_folders = 0;
  for (const auto& entry : std::filesystem::directory_iterator((sandbox / file).parent_path())) {
    if (entry.is_directory() && entry.status().permissions() == perms::owner_all) ++work_folders;
  }
  CHECK(work_folders == 1);
  writer->commit({});
  CHECK(std::filesystem::status(sandbox / file).permissions() == mode);
}

TEST_CASE("A folder that is replaced stays the same folder, with all else in it", "[output]") {
  const Sandbox sandbox;
  sandbox.write("real/notes.txt", "notes");
  sandbox.write("real/plots/old/z.png", "plot");
  sandbox.succeed("ln -s real out && ln -s nowhere real/link && mkfifo real/pipe && chmod 750 real");
  write_tables(sandbox / "out", {"test"}, {"a", "b"});
  const auto before = sandbox.contents();
  const ino_t folder = inode_of(sandbox / "real");
  write_tables(sandbox / "out", {"test"}, {"a", "b"}, 2);
  CHECK(sandbox.contents() == before);
  CHECK(inode_of(sandbox / "real") == folder);
  CHECK(std::filesystem::is_symlink(sandbox / "out"));
  CHECK(std::filesystem::hard_link_count(sandbox / "real/plots/old/z.png") == 1);
  CHECK(stored_value(sandbox / "real", "b") == 2);
}

TEST_CASE("The tables of a folder change while a stand-in has its name", "[output]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / "out";
  sandbox.write("out/plots/z.png", "plot");
  write_tables(path, {"test"}, {"a", "b"}, 0);
  sandbox.succeed("mkdir x y");
  if (renameat2(AT_FDCWD, (sandbox / "x").c_str(), AT_FDCWD, (sandbox / "y").c_str(), RENAME_EXCHANGE) != 0) {
    SKIP("this file system cannot exchange folders");
  }
  // The kernel tells in order what happens to the folder and to its files.
  const int watch = inotify_init1(IN_NONBLOCK);
  REQUIRE(inotify_add_watch(watch, path.c_str(), IN_MOVE | IN_MOVE_SELF) >= 0);
  write_tables(path, {"test"}, {"a", "b"}, 1);
  std::string story;
  alignas(inotify_event) std::array<char, 4096> events{};
  const ssize_t bytes = ::read(watch, events.data(), events.size());
  close(watch);
  for (ssize_t at = 0; at < bytes;) {
    const auto* const event = reinterpret_cast<const inotify_event*>(&events[at]);
    story += (event->mask & IN_MOVE_SELF) != 0 ? 'F' : '.';
    at += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
  }
  // Three files leave and three arrive, all while the folder is out of sight.
  CHECK(story == "F......F");
}

TEST_CASE("An update that fails halfway leaves the folder as it was", "[output]") {
  const Sandbox sandbox;
  sandbox.write("out/a.csv", "old");
  sandbox.write("work/new/a.csv", "new");
  CHECK_THROWS_WITH(io::update_folder({sandbox / "out", "out", sandbox / "work/new", {"vanished.csv"}}),
                    ContainsSubstring("out/vanished.csv: cannot write"));
  CHECK(sandbox.read("out/a.csv") == "old");
}

TEST_CASE("A second writer is refused until the first has ended or died", "[output]") {
  const Sandbox sandbox;
  const auto [name, file] = output_and_file(GENERATE(false, true));
  const io::Path path = sandbox / name;
  {
    const auto first = io::create_dataset(path, {"test"});
    first->append(table_of_one("a", 1));
    CHECK_THROWS_WITH(io::create_dataset(sandbox / ("./" + name), {"test", true}), ContainsSubstring("another job"));
    first->commit({});
  }
  const auto clean = sandbox.contents();
  const pid_t child = fork();
  if (child == 0) {
    const auto killed = io::create_dataset(path, {"test"});
    std::raise(SIGKILL);
  }
  REQUIRE(waitpid(child, nullptr, 0) == child);
  CHECK(sandbox.contents() != clean);
  write_tables(path, {"test"}, {"a"}, 2);
  CHECK(sandbox.contents() == clean);
}

TEST_CASE("A column's name is never a formula", "[output]") {
  const Sandbox sandbox;
  io::Schema schema{"t", {}};
  for (const char* name : {"=1+1", "+a", "-b", "@c", "\td", "\re", " =f", "g;=h", "i-j"}) {
    schema.fields.push_back({name, io::Type::int32});
  }
  const auto writer = io::create_dataset(sandbox / "out", {"test"});
  writer->append(io::Table(schema));
  writer->commit({});
  CHECK(sandbox.read("out/t.csv") == "'=1+1,'+a,'-b,'@c,\"'\td\",\"'\re\", '=f,\"g;'=h\",i-j\n");
}

TEST_CASE("An interrupt ends a program that never looks for it, but not within a step", "[output]") {
  const Sandbox sandbox;
  const bool is_publishing = GENERATE(false, true);
  const pid_t child = fork();
  if (child == 0) {
    if (std::freopen((sandbox / "errors").c_str(), "w", stderr) == nullptr) std::_Exit(3);
    io::catch_crashes("program", 2);
    catch_interrupts();
    const auto output = io::create_dataset(sandbox / "out", {"test"});
    output->append(table_of_one("a", 1));
    {
      const Uninterrupted step;
      std::raise(SIGTERM);
      if (is_publishing) {
        std::this_thread::sleep_for(std::chrono::milliseconds(600));
        set_interrupt_message("interrupted after the step");
      }
    }
    std::this_thread::sleep_for(std::chrono::seconds(30));
    std::_Exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == W_EXITCODE(1, 0));
  CHECK(sandbox.read("errors") ==
        (is_publishing ? "program: interrupted after the step\n" : "program: interrupted; nothing was written\n"));
  CHECK(sandbox.contents() == std::set<std::string>{sandbox / "errors"});
}

}  // namespace
}  // namespace kreco::testing
