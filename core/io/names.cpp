#include "kreco/core/io/names.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

using Words = std::vector<std::string>;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// In lower case, without a unit at the end: `Time offset [ns]` has the words `time` and `offset`.
Words words_of(std::string_view name) {
  Words words(1);
  for (const char letter : lower_case(name.substr(0, name.find_first_of("([", 1)))) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  if (words.size() > 1 && is_one_of(words.back(), {"ns", "ps", "gev", "mev", "cm", "mm", "um", "rad"})) {
    words.pop_back();
  }
  return words;
}

std::string joined(const Words& words) {
  std::string letters;
  for (const std::string& word : words) letters += word;
  return letters;
}

bool is_in_any_order(const std::string& letters, Words wanted) {
  constexpr std::size_t most_words = 5;
  if (wanted.size() > most_words) return letters == joined(wanted);
  std::ranges::sort(wanted);
  while (letters != joined(wanted)) {
    if (!std::ranges::next_permutation(wanted).found) return false;
  }
  return true;
}

bool is_plural_of(const std::string& plural, const std::string& singular) {
  return plural == singular + "s" || plural == singular + "es";
}

/// `x_weight` and `weight2` are not `weight`, `d0_error` is not `z0_error`, and `z_max` is not `z_min`.
bool is_another_quantity(const Words& words, const Words& wanted) {
  if (words.size() > wanted.size() && !std::ranges::search(words, wanted).empty()) return true;
  const std::string letters = joined(words);
  if (letters.substr(0, letters.find_last_not_of("0123456789") + 1) == joined(wanted)) return true;
  if (words.size() != wanted.size()) return false;
  const auto [word, wanted_word] = std::ranges::mismatch(words, wanted);
  if (word == words.end() || !std::equal(word + 1, words.end(), wanted_word + 1)) return false;
  const bool is_axis = word->size() <= 2 && word->size() == wanted_word->size();
  return is_axis || (is_one_of(*word, {"min", "max"}) && is_one_of(*wanted_word, {"min", "max"}));
}

/// `mask` for `masked` or `time_err` for `time_error`, but not `time`, which is a whole word of it.
bool is_short_form(const std::string& letters, const Words& wanted) {
  const std::string whole = joined(wanted);
  if (letters.size() < 4 || 2 * letters.size() <= whole.size() || !whole.starts_with(letters)) return false;
  std::size_t word_end = 0;
  return std::ranges::none_of(wanted,
                              [&](const std::string& word) { return (word_end += word.size()) == letters.size(); });
}

/// One spelling for words that have several, or a usual short form that is too short to be told from another word.
std::string spelled_out(const std::string& word) {
  if (is_one_of(word, {"num", "number", "nb", "nr"})) return "n";
  if (is_one_of(word, {"ped", "peds"})) return "pedestal";
  return is_one_of(word, {"thr", "thres"}) ? "threshold" : word;
}

/// Cut at capitals and digits too, without repeats and words that add nothing: `gain12Over6` has `gain`, `12`,
/// `6`, and `lorentz_shift_u` has `lorentz`, `u`.
Words key_words(std::string_view name) {
  std::string spaced;
  for (unsigned char last = ' '; const unsigned char letter : name) {
    const bool starts_word = (std::isupper(letter) != 0 && std::islower(last) != 0) ||
                             (std::isdigit(letter) != 0) != (std::isdigit(last) != 0);
    spaced.append(starts_word ? " " : "").push_back(static_cast<char>(last = letter));
  }
  Words keys;
  for (const std::string& word : words_of(spaced)) {
    if (is_one_of(word, {"is", "has", "over", "to", "of"}) || std::ranges::count(keys, word) > 0) continue;
    if (!keys.empty() && keys.back() == "lorentz" && is_one_of(word, {"shift", "drift"})) continue;
    keys.push_back(spelled_out(word));
  }
  return keys;
}

/// The same words, of which some may be cut short or spelled out: `isMasked`, `res_gain`, `relative_time`, `intercal`.
bool is_reworded(const Words& words, const Words& wanted) {
  if (words.size() == 1 && wanted.size() == 1)
    return words == wanted || (words[0].size() >= 6 && wanted[0].starts_with(words[0]));
  return std::ranges::equal(words, wanted, [](const std::string& one, const std::string& other) {
    return one == other ||
           (std::min(one.size(), other.size()) >= 3 && (one.starts_with(other) || other.starts_with(one)));
  });
}

/// The shorter a name, the more of its neighbours are words of their own: `tile` and `time`, `height` and `weight`.
bool is_typo(std::string letters, const std::string& wanted) {
  const std::size_t edits = edit_distance(letters, wanted);
  if (wanted.size() >= 9) return edits <= 2;
  if (edits > 1) return false;
  if (std::ranges::is_permutation(letters, wanted)) return true;
  if (wanted.size() >= 5) return letters.size() != wanted.size() || letters[0] == wanted[0];
  if (letters.size() < wanted.size()) return wanted.size() == 4;
  letters.erase(std::ranges::unique(letters).begin(), letters.end());  // a doubled letter
  return letters == wanted;
}

/// Whether the name is one of the nouns with at most a word for "number" around it. With `may_have_prefix`, anything
/// may come first, as in `EventInfo.eventNumber`.
bool numbers_one_of(std::string_view column, std::initializer_list<std::string_view> nouns, bool may_have_prefix) {
  std::string letters = lower_case(column);
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return std::ranges::any_of(nouns, [&](std::string_view noun) {
    const std::size_t place = letters.rfind(noun);
    if (place == std::string::npos) return false;
    const std::string_view before = std::string_view(letters).substr(0, place);
    const std::string_view after = std::string_view(letters).substr(place + noun.size());
    if (!is_one_of(after, {"", "s", "id", "idx", "index", "n", "nb", "no", "nr", "num", "number"})) return false;
    return is_one_of(before, {"", "i", "f", "id", "index", "findex"}) || (may_have_prefix && after.size() > 1);
  });
}

}  // namespace

bool is_near_miss(std::string_view name, std::string_view wanted) {
  const Words words = words_of(name.substr(0, 200));
  const Words wanted_words = words_of(wanted);
  const std::string letters = joined(words);
  const std::string wanted_letters = joined(wanted_words);
  if (letters.empty()) return false;
  if (is_in_any_order(letters, wanted_words)) return true;
  if (is_plural_of(letters, wanted_letters) || is_plural_of(wanted_letters, letters)) return true;
  if (is_reworded(key_words(name.substr(0, 200)), key_words(wanted))) return true;
  if (is_another_quantity(words, wanted_words)) return false;
  return is_short_form(letters, wanted_words) || is_typo(letters, wanted_letters);
}

bool may_number_events(std::string_view column) {
  return numbers_one_of(column, {"event", "evnt", "evt", "collision"}, true) ||
         numbers_one_of(column, {"ev", "entry", "trigger", "frame", "bx"}, false);
}

bool may_number_runs(std::string_view column) { return numbers_one_of(column, {"run"}, true); }

bool is_identifier(std::string_view column) {
  const std::string name = lower_case(column);
  return may_number_events(name) || may_number_runs(name) || name.ends_with("_id") || name.starts_with("neighbours") ||
         is_one_of(name, {"id", "channel", "seed_channel", "topo", "hit", "track", "true_track", "module", "sensor",
                          "cluster", "vertex", "polynomial"});
}

}  // namespace kreco::io
