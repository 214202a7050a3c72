#include "formats/json_reader.h"

#include <deque>
#include <unordered_map>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/json_syntax.h"

namespace millrace {
namespace {

/// What a name in an object, or an item of a list, is read into.
struct Target {
  std::string name;
  /// Null if the schema lacks the name.
  ColumnBuilder* column = nullptr;
  std::int64_t* unknown_count = nullptr;
  /// The name is written in JSON just as it is.
  bool needs_no_escape = false;

  /// Records mostly repeat the order of the one before: these are the members that last came
  /// first in this object, and after this member.
  Target* first = nullptr;
  Target* next = nullptr;
  /// A record's fields and the unknown names met in it, or a list's item under the empty name.
  std::unordered_map<std::string_view, Target*> members;

  /// `key` is just past a name's opening quote.
  bool is_named(const char* key, const char* end) const {
    return needs_no_escape && std::ssize(name) < end - key && key[name.size()] == '"' &&
           std::memcmp(key, name.data(), name.size()) == 0;
  }
};

}  // namespace

class JsonReader::Walk {
 public:
  explicit Walk(RowBuilder& rows) : rows_(rows), row_(target_of(rows.row())) {}

  bool read_row(std::string_view json) {
    ondemand::document document;
    ondemand::object object;
    if (begin(json, document) && !document.get_object().get(object) &&
        read_object(object, row_, nullptr, 1) && document.at_end()) [[likely]] {
      return true;
    }
    if (!rows_.check_utf8(json)) return false;
    // Damage anywhere outranks a value that does not fit.
    if (const auto error = json_syntax_error(parser_, json)) {
      return rows_.fail(Failure::malformed, message("the record is not valid JSON: {}", *error));
    }
    if (trimmed(json).starts_with('[')) {
      return rows_.fail(Failure::malformed, "the record is an array, not an object");
    }
    return false;
  }

  bool read_value(std::string_view json, ColumnBuilder& column, const Place& place) {
    // On Demand has a separate interface for a scalar that stands alone.
    wrapped_.assign("[").append(json).append("]").append(kRecordPadding, ' ');
    json = std::string_view(wrapped_).substr(0, json.size() + 2);
    if (const auto error = json_syntax_error(parser_, json)) {
      return rows_.fail(Failure::invalid,
                        message("`{}` is not valid JSON: {}", place.path(), *error));
    }
    ondemand::document document;
    ondemand::value value;
    std::size_t count = 0;
    if (!begin(json, document) || document.count_elements().get(count) || count != 1 ||
        document.at(0).get(value)) {
      return rows_.fail(Failure::invalid, message("`{}` is not one JSON value", place.path()));
    }
    return read(value, *row_.members.at(column.declared().name()), place, 1);
  }

 private:
  Target& add_target(std::string_view name) {
    const auto is_plain = [](char letter) { return letter != '"' && letter != '\\'; };
    return targets_.emplace_back(
        Target{.name = std::string(name), .needs_no_escape = std::ranges::all_of(name, is_plain)});
  }

  Target& target_of(ColumnBuilder& column) {
    Target& target = add_target(column.declared().name());
    target.column = &column;
    Target** link = &target.first;
    for (ColumnBuilder& child : column.children()) {
      *link = &target_of(child);
      target.members[(*link)->name] = *link;
      link = &(*link)->next;
    }
    return target;
  }

  bool begin(std::string_view json, ondemand::document& document) {
    end_ = json.end();
    has_escapes_ = json.contains('\\');
    return !parser_.iterate(padded(json)).get(document);
  }

  Target* look_up(ondemand::field& field, Target& object, const Place* place) {
    std::string_view name;
    if (field.unescaped_key(false).get(name)) return nullptr;
    if (const auto known = object.members.find(name); known != object.members.end()) {
      return known->second;
    }
    Target& unknown = add_target(name);
    unknown.unknown_count = &rows_.unknown_count({place, name});
    return object.members[unknown.name] = &unknown;
  }

  bool read_object(ondemand::object& object, Target& target, const Place* place, int depth) {
    ColumnBuilder& record = *target.column;
    const std::uint32_t row = record.size();
    std::size_t filled = 0;
    Target** expected = &target.first;
    for (auto listed : object) {
      if (listed.error()) return false;
      ondemand::field& field = listed.value_unsafe();
      if (*expected == nullptr || !(*expected)->is_named(field.key().raw(), end_)) [[unlikely]] {
        *expected = look_up(field, target, place);
        if (*expected == nullptr) return false;
      }
      Target& member = **expected;
      expected = &member.next;
      const Place here{place, member.name};
      if (member.column == nullptr) {
        if (!read_unknown(field.value(), member, here, depth)) return false;
        continue;
      }
      if (member.column->size() == row) [[likely]] {
        ++filled;
      } else {
        member.column->truncate(row);  // Of two members with one name, the last counts.
      }
      if (!read(field.value(), member, here, depth)) return false;
    }
    if (filled < record.children().size()) {
      for (ColumnBuilder& column : record.children()) {
        if (column.size() == row && !rows_.append_null(column, {place, column.declared().name()})) {
          return false;
        }
      }
    }
    record.end_record();
    return true;
  }

  bool read_list(ondemand::value& value, Target& target, const Place& place, int depth) {
    Place here{.parent = &place, .index = 0};
    for (auto item : value.get_array()) {
      if (item.error() || !read(item.value_unsafe(), *target.first, here, depth)) return false;
      ++*here.index;
    }
    target.column->end_list();
    return true;
  }

  /// Checks a value, and gives its text.
  static std::optional<std::string_view> text_of(ondemand::value& value, int depth) {
    const std::string_view token = token_of(value);
    if (check_json(value, depth)) return std::nullopt;
    if (!token.starts_with('{') && !token.starts_with('[')) return token;
    const char* after = nullptr;
    if (value.current_location().get(after)) return std::nullopt;
    return trimmed_right({token.data(), after});
  }

  bool read_unknown(ondemand::value& value, Target& target, const Place& place, int depth) {
    const std::optional<std::string_view> json = text_of(value, depth);
    return json && rows_.unknown_field(place, *target.unknown_count, *json);
  }

  [[gnu::always_inline]] bool read(ondemand::value& value, Target& target, const Place& place,
                                   int depth) {
    ColumnBuilder& column = *target.column;
    const std::string_view token = token_of(value);
    if (column.kind() == Kind::integer) {
      if (const std::optional<std::int64_t> plain = parse_plain_integer(token)) {
        column.append(*plain);
        return true;
      }
    }
    if (!token.starts_with('"') || column.holds_json()) {
      return read_unquoted(value, token, target, place, depth);
    }
    // A string with no escape is read where it lies.
    std::string_view text(token.data() + 1, token.size() - 2);
    const bool is_escaped = has_escapes_ && text.contains('\\');
    if (is_escaped ? value.get_string(false).get(text) : value.get_raw_json_string().error()) {
      return false;
    }
    const Parsed<void> parsed = rows_.values().append_text(text, column);
    return parsed || rows_.fail(parsed.error(), place, token, column);
  }

  bool read_unquoted(ondemand::value& value, std::string_view token, Target& target,
                     const Place& place, int depth);

  RowBuilder& rows_;
  std::deque<Target> targets_;
  Target& row_;
  ondemand::parser parser_;
  /// Of the text in hand.
  const char* end_ = nullptr;
  bool has_escapes_ = false;
  std::string wrapped_;
};

bool JsonReader::Walk::read_unquoted(ondemand::value& value, std::string_view token, Target& target,
                                     const Place& place, int depth) {
  ColumnBuilder& column = *target.column;
  const Kind kind = column.kind();
  const bool is_boolean = token == "true" || token == "false";
  if (is_boolean && kind == Kind::boolean) {
    column.append(token == "true");
    return true;
  }
  if (token == "null") return rows_.append_null(column, place);
  if (kind == Kind::record && token.starts_with('{')) {
    ondemand::object object;
    return !value.get_object().get(object) && read_object(object, target, &place, depth + 1);
  }
  if (kind == Kind::list && token.starts_with('[')) {
    return read_list(value, target, place, depth + 1);
  }
  if (is_json_number(token)) {
    const Parsed<void> parsed = rows_.values().append_number(token, column);
    return parsed || rows_.fail(parsed.error(), place, token, column);
  }
  const std::optional<std::string_view> json = text_of(value, depth);
  if (!json) return false;
  if (!column.holds_json() && !(is_boolean && kind == Kind::text)) {
    return rows_.fail(Misfit::spelling, place, *json, column);
  }
  column.append_text(*json);
  return true;
}

JsonReader::JsonReader(RowBuilder& rows) : walk_(std::make_unique<Walk>(rows)) {}
JsonReader::~JsonReader() = default;

bool JsonReader::read_row(std::string_view json) { return walk_->read_row(json); }

bool JsonReader::read_value(std::string_view json, ColumnBuilder& column, const Place& place) {
  return walk_->read_value(json, column, place);
}

namespace {

class JsonDecoder final : public Decoder {
 public:
  explicit JsonDecoder(Decoding decoding) : decoding_(std::move(decoding)) {}

  Decoded decode(Origin origin) const override {
    RowBuilder rows(decoding_, origin.records.size());
    JsonReader reader(rows);
    return rows.decode(std::move(origin),
                       [&](std::string_view json) { return reader.read_row(json); });
  }

 private:
  Decoding decoding_;
};

}  // namespace

std::unique_ptr<Decoder> make_json_decoder(Decoding decoding) {
  return std::make_unique<JsonDecoder>(std::move(decoding));
}

}  // namespace millrace
