#include "kreco/apps/score/copies.hpp"

#include <array>
#include <csignal>
#include <system_error>

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::apps {
namespace {

/// A peer that has gone is noticed when its answer is due.
void tell(int socket, const Json& message) {
  const std::string text = json_text(message);
  send(socket, text.data(), text.size(), MSG_NOSIGNAL);
}

Json hear(int socket, std::size_t sender) {
  std::string text(1 << 16, '\0');
  const ssize_t size = recv(socket, text.data(), text.size(), 0);
  stop_if_interrupted();
  if (size <= 0) throw std::runtime_error(fmt::format("copy {} has ended without a result", sender));
  text.resize(size);
  Json message = Json::parse(text);
  if (!message.contains("error")) return message;
  const std::string error = fmt::format("copy {}: {}", sender, message.at("error").get<std::string>());
  if (message.at("is_bad_input")) throw InputError(error);
  throw std::runtime_error(error);
}

}  // namespace

void Copies::run(int count, const std::function<void(const Copies&)>& work) {
  Copies copies;
  for (int number = 1; number < count; ++number) {
    std::array<int, 2> ends{};
    const pid_t process = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0 ? fork() : -1;
    if (process < 0) throw std::system_error(errno, std::generic_category(), "cannot start another copy");
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0) copies.work_as(number, ends[1], work);
    copies.peers_.push_back({process, ends[0]});
  }
  work(copies);
}

void Copies::work_as(int number, int socket, const std::function<void(const Copies&)>& work) {
  for (const Peer& sibling : peers_) close(sibling.socket);
  peers_.clear();
  to_first_ = socket;
  number_ = number;
  try {
    work(*this);
  } catch (const std::exception& error) {
    tell(socket, {{"error", error.what()}, {"is_bad_input", dynamic_cast<const InputError*>(&error) != nullptr}});
  }
  std::_Exit(0);
}

/// After the last gathering the others have nothing to lose, and after an error they need not finish their step.
Copies::~Copies() {
  for (const auto& [process, socket] : peers_) {
    kill(process, SIGKILL);
    waitpid(process, nullptr, 0);
    close(socket);
  }
}

std::vector<Json> Copies::gather(const Json& own) const {
  if (number_ > 0) {
    tell(to_first_, own);
    hear(to_first_, 0);
    return {};
  }
  std::vector<Json> all(1, own);
  for (const Peer& peer : peers_) all.push_back(hear(peer.socket, all.size()));
  for (const Peer& peer : peers_) tell(peer.socket, Json::object());
  return all;
}

}  // namespace kreco::apps
