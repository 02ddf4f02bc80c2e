#pragma once

#include <string>

namespace kreco::apps {

/// What saved results keep of their study's configuration, so that --resume can tell whether it is the same study.
/// It lacks `study.repeats` and `study.seconds`, which may be raised. Results are passed around, so a path is reduced
/// to its file's name and a hash of the whole. The identity of an identity is itself.
std::string study_identity(const std::string& yaml);

}  // namespace kreco::apps
