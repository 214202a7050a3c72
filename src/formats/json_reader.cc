#include "formats/json_reader.h"

#include <deque>
#include <unordered_map>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/json_cursor.h"
#include "formats/json_syntax.h"

namespace millrace {
namespace {

/// What a name in an object, or an item of a list, is read into.
struct Target {
  SpelledName spelled;
  /// Null if the schema lacks the name.
  ColumnBuilder* column = nullptr;
  /// Records mostly repeat the order of the one before: these are the members that last came
  /// first in this object, and after this member.
  Target* first = nullptr;
  Target* next = nullptr;

  std::string name;
  /// How many columns get a value when this one does.
  std::int64_t width = 1;
  std::int64_t* unknown_count = nullptr;
  /// A record's fields and the unknown names met in it, or a list's item.
  std::unordered_map<std::string_view, Target*> members;
};

}  // namespace

/// Reads each value straight into its column. What is rare is left to simdjson: strings with
/// escapes, and saying what is wrong with a broken record.
class JsonReader::Walk {
 public:
  explicit Walk(RowBuilder& rows) : rows_(rows), row_(target_of(rows.row())) {}

  bool read_row(std::string_view json) {
    // Files that were joined end to end have their marks among the records.
    json = without_bom(json);
    in_ = JsonCursor(json);
    if (in_.peek() == '{' && read_object(row_, nullptr, 1) && in_.done()) [[likely]] {
      return true;
    }
    if (!rows_.check_utf8(json)) return false;
    // Damage anywhere outranks a value that does not fit.
    if (const auto error = json_syntax_error(parser_, json)) {
      return rows_.fail(Failure::malformed, message("the record is not valid JSON: {}", *error));
    }
    if (trimmed(json).starts_with('{')) return false;
    return rows_.fail(Failure::malformed, trimmed(json).starts_with('[')
                                              ? "the record is an array, not an object"
                                              : "the record does not begin with `{`");
  }

  bool read_value(std::string_view json, ColumnBuilder& column, const Place& place) {
    padded_.assign(json).append(kRecordPadding, ' ');
    const JsonCursor start({padded_.data(), json.size()});
    in_ = start;
    if (!skip_value(1) || !in_.done()) {
      return rows_.fail(Failure::invalid, message("`{}` is {}, which is not valid JSON",
                                                  place.path(), excerpt(json)));
    }
    in_ = start;
    return read(*row_.members.at(column.declared().name()), place, 1);
  }

 private:
  Target& target_of(ColumnBuilder& column) {
    Target& target =
        targets_.emplace_back(Target{.column = &column, .name = column.declared().name()});
    Target** link = &target.first;
    for (ColumnBuilder& child : column.children()) {
      *link = &target_of(child);
      target.members[(*link)->name] = *link;
      if (column.kind() == Kind::record) target.width += (*link)->width;
      link = &(*link)->next;
    }
    return target;
  }

  /// The text lasts until the next string is taken.
  std::optional<std::string_view> take_string() {
    const std::optional<std::string_view> plain = in_.take_plain_string();
    return plain || in_.peek() != '"' ? plain : json_string_value(parser_, in_.take_token());
  }

  /// From the brace or comma before it.
  [[gnu::noinline]] Target* take_name(Target& object, const Place* place) {
    const char* const start = in_.at();
    in_.take(*start);
    const std::optional<std::string_view> name = take_string();
    if (!name || !in_.take(':')) return nullptr;
    auto member = object.members.find(*name);
    if (member == object.members.end()) {
      Target& unknown = targets_.emplace_back(Target{
          .name = std::string(*name), .unknown_count = &rows_.unknown_count({place, *name})});
      member = object.members.emplace(unknown.name, &unknown).first;
    }
    member->second->spelled.assign({start, in_.at()});
    return member->second;
  }

  /// Calls `step()` with the walk's cursor standing in for `in`, which can then live in registers.
  bool aside(JsonCursor& in, auto step) {
    in_ = in;
    const bool succeeded = step();
    in = in_;
    return succeeded;
  }

  [[gnu::flatten]] bool read_object(Target& target, const Place* place, int depth) {
    ColumnBuilder& record = *target.column;
    const std::uint32_t row = record.size();
    std::size_t filled = 0;
    Target** expected = &target.first;
    JsonCursor in = in_;
    for (char before = '{'; in.peek() == before; before = ',') {
      if (*expected == nullptr || !in.take((*expected)->spelled)) [[unlikely]] {
        if (before == '{' && in.take_brace_of_empty_object()) break;
        if (!aside(in, [&] { return *expected = take_name(target, place); })) return false;
      }
      Target& member = **expected;
      expected = &member.next;
      if (member.column == nullptr) {
        if (rows_.counts_unknown_fields() && in.skip_plain_value()) {
          rows_.count_unknown_field(*member.unknown_count);
          continue;
        }
        if (aside(in, [&] { return read_unknown(member, {place, member.name}, depth); })) continue;
        return false;
      }
      if (member.column->size() == row) [[likely]] {
        ++filled;
      } else {
        member.column->truncate(row);  // Of two members with one name, the last counts.
      }
      if (read_plain(in, *member.column)) continue;
      if (!aside(in, [&] { return read(member, {place, member.name}, depth); })) return false;
    }
    if (!in.take('}')) return false;
    in_ = in;
    if (filled < record.children().size()) {
      for (ColumnBuilder& column : record.children()) {
        if (column.size() == row && !rows_.append_null(column, {place, column.declared().name()})) {
          return false;
        }
      }
      if (filled == 0 && place == nullptr && !rows_.check_nothing_is_lost()) return false;
    }
    record.end_record();
    return true;
  }

  bool read_list(Target& target, const Place& place, int depth) {
    std::uint32_t index = 0;
    Target& item = *target.first;
    const bool is_whole = in_.take_each(']', [&] {
      const Place here{.parent = &place, .index = index++};
      return rows_.count_listed(item.width) &&
             (read_plain(in_, *item.column) || read(item, here, depth));
    });
    target.column->end_list();
    return is_whole;
  }

  [[gnu::noinline]] bool read_unknown(Target& target, const Place& place, int depth) {
    const char* const start = in_.at();
    return skip_value(depth) && rows_.unknown_field(place, *target.unknown_count, since(start));
  }

  /// Reads a value that is spelled as nearly all of its type are, or else takes nothing.
  bool read_plain(JsonCursor& in, ColumnBuilder& column) {
    const auto append = [&](const auto& value) {
      if (value) column.append(*value);
      return value.has_value();
    };
    if (column.kind() == Kind::integer) return append(in.take_plain_integer());
    if (column.kind() == Kind::boolean) return append(in.take_boolean());
    JsonCursor ahead = in;
    const std::optional<std::string_view> text = ahead.take_plain_string();
    if (!text || column.holds_json() || !rows_.values().append_text(*text, column)) return false;
    in = ahead;
    return true;
  }

  [[gnu::noinline]] bool read(Target& target, const Place& place, int depth) {
    ColumnBuilder& column = *target.column;
    const Kind kind = column.kind();
    const char* const start = in_.at();
    const char first = in_.peek();
    if (first == '"' && !column.holds_json()) {
      const std::optional<std::string_view> text = take_string();
      return text && accept(rows_.values().append_text(*text, column), place, start, column);
    }
    if (first == '{' && kind == Kind::record) return read_object(target, &place, depth + 1);
    if (first == '[' && kind == Kind::list) return read_list(target, place, depth + 1);

    if (!skip_value(depth)) return false;
    const std::string_view json = since(start);
    if (first == 'n') return rows_.append_null(column, place);
    if (first == '-' || is_digit(first)) {
      return accept(rows_.values().append_number(json, column), place, start, column);
    }
    const bool is_boolean = first == 't' || first == 'f';
    if (!column.holds_json() && (!is_boolean || kind != Kind::text)) {
      return rows_.fail(Misfit::spelling, place, json, column);
    }
    column.append_text(json);
    return true;
  }

  bool accept(Parsed<void> parsed, const Place& place, const char* start, ColumnBuilder& column) {
    return parsed || rows_.fail(parsed.error(), place, since(start), column);
  }

  /// Checks a value and keeps nothing of it. `depth` counts the records and lists around it.
  [[gnu::noinline]] bool skip_value(int depth) {
    const char first = in_.peek();
    if (first == '"') return take_string().has_value();
    if (first != '{' && first != '[') return is_json_word_or_number(in_.take_token());
    return depth < kMaxNesting && skip_each(first == '{', depth + 1);
  }

  [[gnu::flatten]] bool skip_each(bool is_object, int depth) {
    JsonCursor in = in_;
    const auto skip = [&] {
      return in.skip_plain_value() || aside(in, [&] { return skip_value(depth); });
    };
    const bool is_whole = in.take_each(is_object ? '}' : ']', [&] {
      return (!is_object || (in.peek() == '"' && skip() && in.take(':'))) && skip();
    });
    in_ = in;
    return is_whole;
  }

  std::string_view since(const char* start) const { return trimmed_right({start, in_.at()}); }

  RowBuilder& rows_;
  std::deque<Target> targets_;
  Target& row_;
  JsonCursor in_;
  ondemand::parser parser_;
  std::string padded_;
};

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
