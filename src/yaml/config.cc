#include "yaml/config.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>

#include <arrow/util/value_parsing.h>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "host/log.h"
#include "yaml/variables.h"
#include "yaml/written_sql.h"
#include "yaml/yaml_node.h"

namespace millrace {
namespace {

using Form = YamlNode::Form;

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// YAML's `+1`, `.5` and `2.` in JSON's spelling. `007` is no number: it would lose its zeros.
std::optional<std::string> json_number(std::string_view text) {
  if (!parse_number<double>(text)) return std::nullopt;
  std::string number = text.starts_with('-') ? "-" : "";
  text.remove_prefix(text.find_first_not_of("+-"));
  const std::string_view whole = text.substr(0, text.find_first_of(".eE"));
  if (whole.size() > 1 && whole.starts_with('0')) return std::nullopt;
  number += whole.empty() ? "0" : whole;
  text.remove_prefix(whole.size());
  const std::string_view fraction = text.substr(0, text.find_first_of("eE"));
  return number.append(fraction == "." ? ".0" : fraction).append(text.substr(fraction.size()));
}

void refuse_if_unset(const YamlNode& scalar) {
  if (!scalar.unset_variable.empty()) scalar.fail(unset_variables_message({scalar.unset_variable}));
}

void write_json_scalar(const YamlNode& scalar, std::string& out) {
  refuse_if_unset(scalar);
  if (scalar.plain) {
    const std::string lower = to_lower(scalar.text);
    const auto bare = lower == "true" || lower == "false" ? lower : json_number(scalar.text);
    if (bare) {
      out += *bare;
      return;
    }
  }
  write_json_string(scalar.text, out);
}

void write_json(const YamlNode& node, std::string& out) {
  switch (node.form) {
    case Form::null: out += "null"; break;
    case Form::scalar: write_json_scalar(node, out); break;
    case Form::list:
      out += '[';
      for (const YamlNode::Ptr& item : node.items) {
        if (&item != node.items.data()) out += ',';
        write_json(*item, out);
      }
      out += ']';
      break;
    case Form::map:
      out += '{';
      for (const YamlNode::Member& member : node.members) {
        if (&member != node.members.data()) out += ',';
        write_json_string(member.key->text, out);
        out += ':';
        write_json(*member.value, out);
      }
      out += '}';
      break;
  }
}

/// A node with no content, in the place of `other`.
std::shared_ptr<YamlNode> in_place_of(const YamlNode::Ptr& other, Form form) {
  if (!other) return std::make_shared<YamlNode>(YamlNode{.form = form});
  return std::make_shared<YamlNode>(
      YamlNode{.form = form, .file = other->file, .offset = other->offset});
}

std::string in_backticks(std::string_view key) { return message("`{}`", key); }

}  // namespace

Config::Config(std::shared_ptr<const YamlNode> node, std::string label)
    : node_(std::move(node)), label_(std::move(label)) {}

Config Config::of_text(std::string text, std::string label) {
  return {std::make_shared<YamlNode>(YamlNode{.form = Form::scalar, .text = std::move(text)}),
          std::move(label)};
}

Config::operator bool() const { return node_ && node_->form != Form::null; }
bool Config::is_scalar() const { return node_ && node_->form == Form::scalar; }
bool Config::is_list() const { return node_ && node_->form == Form::list; }
bool Config::is_map() const { return node_ && node_->form == Form::map; }

Config Config::operator[](std::string_view key) const {
  if (*this) {
    if (!is_map()) mismatch("a map of keys and values");
    for (const YamlNode::Member& member : node_->members) {
      if (member.key->text == key) return {member.value, in_backticks(key)};
    }
  }
  return {in_place_of(node_, Form::null), in_backticks(key)};
}

std::vector<Config::Entry> Config::entries() const {
  if (!*this) return {};
  if (!is_map()) mismatch("a map of keys and values");
  std::vector<Entry> entries;
  entries.reserve(node_->members.size());
  for (const auto& [key, value] : node_->members) {
    entries.push_back({key->text, {value, in_backticks(key->text)}, {key, "a key"}});
  }
  return entries;
}

std::vector<Config> Config::items() const {
  if (!*this) return {};
  if (!is_list()) return {*this};
  std::vector<Config> items;
  items.reserve(node_->items.size());
  for (const YamlNode::Ptr& item : node_->items) items.emplace_back(item, "an item of " + label_);
  return items;
}

std::string Config::text() const { return scalar("text").text; }

std::vector<std::string> Config::texts() const {
  std::vector<std::string> texts;
  for (const Config& item : items()) texts.push_back(item.text());
  return texts;
}

std::string Config::sql() const {
  scalar("SQL");
  return blame([&] { return as_sql(pieces()); });
}

std::vector<std::string> Config::pieces() const {
  const YamlNode& node = scalar("text");
  std::vector<std::string> pieces;
  std::size_t done = 0;
  for (const auto [start, size] : node.fillings) {
    pieces.push_back(node.text.substr(done, start - done));
    pieces.push_back(node.text.substr(start, size));
    done = start + size;
  }
  pieces.push_back(node.text.substr(done));
  return pieces;
}

bool Config::has_variables() const {
  if (is_map()) return std::ranges::any_of(entries(), &Config::has_variables, &Entry::value);
  if (is_list()) return std::ranges::any_of(items(), &Config::has_variables);
  return is_scalar() && (!node_->fillings.empty() || !node_->unset_variable.empty());
}

std::int64_t Config::integer() const {
  const auto number = parse_number<std::int64_t>(scalar("a whole number").text);
  if (!number) mismatch("a whole number");
  return *number;
}

std::int64_t Config::integer_between(std::int64_t least, std::int64_t most) const {
  const std::int64_t number = integer();
  if (number >= least && number <= most) return number;
  if (most == std::numeric_limits<std::int64_t>::max()) mismatch(message("at least {}", least));
  mismatch(message("from {} to {}", format_count(least), format_count(most)));
}

double Config::number() const {
  const auto number = parse_number<double>(scalar("a number").text);
  if (!number) mismatch("a number");
  return *number;
}

bool Config::flag() const {
  const std::string word = to_lower(scalar("true or false").text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  mismatch("true or false");
}

Duration Config::duration() const {
  return blame([&] { return parse_duration(scalar("a duration such as 30s").text); });
}

std::int64_t Config::byte_size() const {
  return blame([&] { return parse_size(scalar("a size such as 16MiB").text); });
}

Timestamp Config::timestamp() const {
  constexpr std::string_view kWanted = "a time such as 2026-03-20T10:00:00Z, or seconds since 1970";
  constexpr double kYear10000 = 253'402'300'800;
  const std::string& written = scalar(kWanted).text;
  std::int64_t micros = 0;
  if (const auto seconds = parse_number<double>(written)) {
    if (std::abs(*seconds) >= kYear10000) mismatch(kWanted);
    micros = std::llround(*seconds * 1e6L);
  } else if (!arrow::internal::ParseTimestampISO8601(written.data(), written.size(),
                                                     arrow::TimeUnit::MICRO, &micros)) {
    mismatch(kWanted);
  }
  return Timestamp(Duration(micros));
}

std::string Config::json() const {
  if (!node_) return "null";
  std::string json;
  write_json(*node_, json);
  return json;
}

std::size_t Config::choice(const std::vector<std::string>& names) const {
  const std::string& written = scalar(message("one of {}", join(names))).text;
  const auto found = std::ranges::find(names, to_lower(written), to_lower);
  if (found == names.end()) {
    fail(message("{} cannot be `{}`. {}", label_, written, did_you_mean(written, names)));
  }
  return found - names.begin();
}

void Config::allow_keys(const std::vector<std::string>& keys) const {
  for (const Entry& entry : entries()) {
    if (std::ranges::contains(keys, entry.key)) continue;
    entry.place.fail(
        message("{} has no key `{}`. {}", label_, entry.key, did_you_mean(entry.key, keys)));
  }
}

void Config::fail(std::string_view problem, std::string_view culprit) const {
  if (!node_ || !node_->file) throw PipelineError(std::string(problem), std::string(culprit));
  node_->fail(problem, culprit);
}

void Config::note(std::string_view remark) const {
  // A pipeline is built again for each of its tests.
  thread_local std::set<std::string> made;
  const std::string place = node_ && node_->file ? node_->file->place(node_->offset) + ": " : "";
  const auto [text, is_new] = made.insert(message("note: {}{}", place, remark));
  if (is_new) notice(*text);
}

Config Config::with(const std::string& key, const Config& value) const {
  const auto map = in_place_of(node_ ? node_ : value.node_, Form::map);
  for (const Entry& entry : entries()) {
    if (entry.key != key) map->members.push_back({entry.place.node_, entry.value.node_});
  }
  const auto name = in_place_of(value.node_, Form::scalar);
  name->text = key;
  map->members.push_back({name, value.node_ ? value.node_ : in_place_of(map, Form::null)});
  return {map, label_};
}

const YamlNode& Config::scalar(std::string_view wanted) const {
  if (!is_scalar()) mismatch(wanted);
  refuse_if_unset(*node_);
  return *node_;
}

void Config::mismatch(std::string_view wanted) const {
  if (!*this) fail(message("{} is missing. It must be {}.", label_, wanted));
  if (is_scalar()) fail(message("{} must be {}, not `{}`.", label_, wanted, node_->text));
  fail(message("{} must be {}, not {}.", label_, wanted, is_list() ? "a list" : "a map"));
}

}  // namespace millrace
