#pragma once

#include <string>
#include <vector>

namespace kreco::apps {

/// Members are written in the order in which they are added.
class JsonObject {
 public:
  JsonObject& number(const std::string& name, double value);
  JsonObject& numbers(const std::string& name, const std::vector<double>& values);
  JsonObject& word(const std::string& name, const std::string& value);
  JsonObject& object(const std::string& name, const JsonObject& value);
  JsonObject& objects(const std::string& name, const std::vector<JsonObject>& values);

  [[nodiscard]] std::string text() const;

 private:
  JsonObject& member(const std::string& name, const std::string& json);
  [[nodiscard]] std::string line() const;

  std::vector<std::string> members_;
};

}  // namespace kreco::apps
