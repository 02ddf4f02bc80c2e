#pragma once

// Several files of a folder change as one step, though a rename changes only one name.
//
// A stand-in for the finished folder is built from hard links, and exchanged with the real folder. The real one is
// updated out of sight, and exchanged back. So the folder's name always shows all old files or all new ones, and in the
// end it is the same folder: a shell may be inside it. The stand-in is complete, so a kill at any moment loses nothing.
//
// There is no stand-in for a mount point, in a parent that cannot be written, for a very large tree, or without hard
// links and RENAME_EXCHANGE. The update is then visible: all old files leave, and then the new ones arrive.

#include <filesystem>
#include <set>
#include <string>

namespace kreco::io {

struct FolderUpdate {
  std::filesystem::path folder;  ///< resolved
  std::filesystem::path shown_as;
  std::filesystem::path new_files;  ///< a folder in a work folder, which also receives the old files
  std::set<std::string> stale;      ///< files that go, and have no successor
};

/// A failure leaves the folder as it was.
void update_folder(const FolderUpdate& update);

}  // namespace kreco::io
