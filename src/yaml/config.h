#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "millrace/errors.h"
#include "millrace/time.h"

namespace millrace {

struct YamlNode;

/// A PipelineError that already says where in a file it is.
class LocatedError : public PipelineError {
 public:
  using PipelineError::PipelineError;
};

/// A value in a pipeline file that knows where it was written. Copies are cheap.
///
/// A key that is missing or null gives an absent Config, which is false. Every getter throws a
/// LocatedError if the value is absent or of another type, so a binding only says what it wants:
///
///     const auto key = config["key"].texts();
///     const auto within = config["within"].maybe(&Config::duration);
///     const bool append = config["append"].flag_or(false);
class Config {
 public:
  struct Entry;

  Config() = default;
  /// `label` is what messages call it: usually its key.
  Config(std::shared_ptr<const YamlNode> node, std::string label);

  /// Text from outside any file, such as a flag's value.
  static Config of_text(std::string text, std::string label);

  explicit operator bool() const;
  bool is_scalar() const;
  bool is_list() const;
  bool is_map() const;

  /// A member of a map. Every member of an absent Config is absent.
  Config operator[](std::string_view key) const;
  /// A map's members, in the order of the file. None if absent.
  std::vector<Entry> entries() const;
  /// A list's items, or any other value as a list of one. None if absent.
  std::vector<Config> items() const;

  /// Any scalar, as it was written.
  std::string text() const;
  std::string text_or(std::string fallback) const { return *this ? text() : std::move(fallback); }
  /// The text() of each of items().
  std::vector<std::string> texts() const;
  /// An expression or a query. Unlike text(), it keeps each variable's value from being read as
  /// SQL: inside quotes it is escaped, and outside them it is quoted unless a number or a boolean.
  std::string sql() const;
  /// The text as it was written and the variables' values in it, by turns, starting with the first.
  std::vector<std::string> pieces() const;
  /// Whether a variable is used anywhere inside it.
  bool has_variables() const;
  std::int64_t integer() const;
  std::int64_t integer_between(std::int64_t least, std::int64_t most) const;
  double number() const;
  bool flag() const;
  bool flag_or(bool fallback) const { return *this ? flag() : fallback; }
  Duration duration() const;
  /// "512MiB".
  std::int64_t byte_size() const;
  /// ISO 8601, or seconds since 1970.
  Timestamp timestamp() const;
  /// The whole value as JSON. A number keeps its digits, and a variable is always a string.
  std::string json() const;

  /// Which of `names` it is, in any case.
  std::size_t choice(const std::vector<std::string>& names) const;
  /// `config["mode"].choice<Mode>({{"append", Mode::append}, {"truncate", Mode::truncate}})`.
  template <class T>
  T choice(const std::vector<std::pair<std::string, T>>& choices) const {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& each : choices) names.push_back(each.first);
    return choices[choice(names)].second;
  }

  /// What `get` makes of it, or nothing if it is absent.
  template <class T>
  std::optional<T> maybe(T (Config::*get)() const) const {
    return *this ? std::optional((this->*get)()) : std::nullopt;
  }

  /// Refuses a map that has any other key. The catalogue does this for a step's own options, and
  /// a binding does it for the maps inside them.
  void allow_keys(const std::vector<std::string>& keys) const;

  /// Refuses the pipeline, showing this value's file, line and text. If `culprit` is written
  /// somewhere inside the value, it shows that place instead.
  [[noreturn]] void fail(std::string_view problem, std::string_view culprit = {}) const;

  /// Tells the user something about this value, with its file and line, once.
  void note(std::string_view remark) const;

  /// Calls `work`, and gives any PipelineError that it throws a place inside this value. The
  /// loader does this around each whole step.
  template <class Work>
  std::invoke_result_t<Work> blame(Work&& work) const {
    try {
      return std::forward<Work>(work)();
    } catch (const LocatedError&) {
      throw;
    } catch (const PipelineError& error) {
      fail(error.what(), error.culprit());
    }
  }

  /// A copy of a map, or of an absent Config, with one member set.
  Config with(const std::string& key, const Config& value) const;

 private:
  const YamlNode& scalar(std::string_view wanted) const;
  [[noreturn]] void mismatch(std::string_view wanted) const;

  /// For a missing key, a null in the place of the map that lacks it.
  std::shared_ptr<const YamlNode> node_;
  std::string label_;
};

struct Config::Entry {
  std::string key;
  Config value;
  /// The key itself, to fail() at.
  Config place;
};

}  // namespace millrace
