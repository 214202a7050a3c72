#include "letters/letter.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/util/base64.h>

#include "base/hash.h"
#include "base/text.h"
#include "data/json_text.h"
#include "formats/row_builder.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

std::vector<Letter> letters_in(const arrow::RecordBatch& rows) {
  const std::string wanted = describe(*dead_letter_schema());
  if (const std::string stored = describe(*rows.schema()); stored != wanted) {
    throw JobError(message("the dead letters are stored as ({}), not as ({}).", stored, wanted));
  }
  std::vector<Letter> letters;
  letters.reserve(rows.num_rows());
  const arrow::ArrayVector& columns = rows.columns();
  for (const LetterId id : letter_ids(rows)) {
    const std::int64_t row = std::ssize(letters);
    const auto text = [&](int field) -> std::optional<std::string> {
      if (columns[field]->IsNull(row)) return std::nullopt;
      return static_cast<const arrow::BinaryArray&>(*columns[field]).GetString(row);
    };
    const auto number = [&](int field) -> std::optional<std::int64_t> {
      if (columns[field]->IsNull(row)) return std::nullopt;
      return columns[field]->data()->GetValues<std::int64_t>(1)[row];
    };
    letters.push_back({.id = id,
                       .step = text(0).value_or(""),
                       .kind = text(1).value_or(""),
                       .reason = text(2).value_or(""),
                       .raw = text(3),
                       .element = text(4),
                       .source = text(5),
                       .position = number(6),
                       .failed_at = Timestamp(Duration(number(7).value_or(0)))});
  }
  return letters;
}

}  // namespace

bool LetterFilter::matches(const Letter& letter) const {
  const auto holds = [&](const std::optional<std::string>& text) {
    return text && text->contains(contains);
  };
  return (step.empty() || letter.step == step) && (kind.empty() || letter.kind == kind) &&
         letter.reason.contains(reason) &&
         (contains.empty() || holds(letter.raw) || holds(letter.element));
}

const LetterStore& require_letter_store(const Graph& graph) {
  if (const LetterStore* store = letter_store_of(graph)) return *store;
  const Step& step = graph.steps().back();
  throw PipelineError(message(
      "the dead letters go to {} ({}), from where they cannot be read back and removed. Send them "
      "to DuckDB, Postgres or files, or leave `dead_letters` out. To feed in those that are "
      "there now, mend the pipeline and use `millrace replay`.",
      step.type, std::get<Step::Write>(step.work).sink->describe()));
}

void read_letters(const LetterStore& store, const LetterFilter& filter,
                  const std::function<void(const std::vector<Letter>&)>& take) {
  store.read_letters([&](const ColumnsPtr& rows) {
    std::vector<Letter> letters = letters_in(*rows);
    std::erase_if(letters, [&](const Letter& letter) { return !filter.matches(letter); });
    take(letters);
  });
}

std::string raw_json(const std::optional<std::string>& raw) {
  if (!raw) return R"("raw":null)";
  const bool is_text = is_utf8(*raw);
  std::string json = is_text ? R"("raw":)" : R"("raw":null,"raw_base64":)";
  write_json_string(is_text ? *raw : arrow::util::base64_encode(*raw), json);
  return json;
}

std::string letter_json(const Letter& letter) {
  std::string json = R"({"id":")" + to_hex(letter.id) + '"';
  const auto add = [&](std::string_view name, const std::optional<std::string>& text) {
    json += message(R"(,"{}":)", name);
    if (text) return write_json_string(*text, json);
    json += "null";
  };
  add("step", letter.step);
  add("kind", letter.kind);
  add("reason", letter.reason);
  json += ',' + raw_json(letter.raw);
  add("element", letter.element);
  add("source", letter.source);
  json += R"(,"position":)" + (letter.position ? std::to_string(*letter.position) : "null");
  add("failed_at", format_timestamp(letter.failed_at));
  return json + "}\n";
}

}  // namespace millrace
