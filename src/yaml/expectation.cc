#include "yaml/expectation.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/json_rows.h"

namespace millrace {
namespace {

using Lines = std::vector<std::string>;

void append_lines(const Batch& batch, Lines& lines) {
  for (const RowId row : batch.rows()) {
    if (!batch.retracts(row)) write_json_row(*batch.columns, row, lines.emplace_back());
  }
}

class CollectingSink final : public Sink, Destination {
 public:
  CollectingSink(bool revised, std::vector<int> fields, std::shared_ptr<Lines> lines)
      : revised_(revised), fields_(std::move(fields)), lines_(std::move(lines)) {}

  // So that the graph lets it have every pane.
  bool has_key() const override { return revised_; }
  std::string describe() const override { return "a test"; }
  void open(const SinkContext& /*context*/) override {}
  Destination& destination() override { return *this; }
  void write(const Batch& encoded) override { append_lines(encoded.project(fields_), *lines_); }
  std::optional<Prepared> prepare(Epoch /*epoch*/) override { return std::nullopt; }
  std::vector<CommitCount> commit(std::span<const Committable> /*epochs*/) override { return {}; }

 private:
  bool revised_;
  std::vector<int> fields_;
  std::shared_ptr<Lines> lines_;
};

/// Those that the elements name, or all if they name none.
std::vector<int> compared_fields(const Config& elements, const arrow::Schema& schema) {
  std::set<int> named;
  for (const Config& element : elements.items()) {
    if (!element.is_map()) continue;
    for (const Config::Entry& entry : element.entries()) {
      named.insert(entry.place.blame([&] { return field_index(schema, entry.key); }));
    }
  }
  if (!named.empty()) return {named.begin(), named.end()};
  std::vector<int> all(schema.num_fields());
  std::ranges::iota(all, 0);
  return all;
}

/// Both must be sorted.
std::string only_in(const Lines& these, const Lines& those, std::string_view label) {
  constexpr std::size_t kMostShown = 20;
  Lines rest;
  std::ranges::set_difference(these, those, std::back_inserter(rest));
  if (rest.size() > kMostShown) {
    rest[kMostShown] = message("and {} more", rest.size() - kMostShown);
    rest.resize(kMostShown + 1);
  }
  std::string text;
  for (const std::string& line : rest) text += message("    {} {}\n", label, line);
  return text;
}

}  // namespace

Expectation::Expectation(std::string what, const Config& elements, const Shape& shape)
    : what_(std::move(what)),
      revised_(shape.is_revised()),
      fields_(compared_fields(elements, *shape.schema)) {
  if (!elements) return;
  if (!elements.is_list()) elements.fail("the expected rows must be a list.");
  arrow::FieldVector fields;
  for (const int index : fields_) fields.push_back(shape.schema->field(index)->WithNullable(true));
  // Read into the real types, so that two spellings of one time or number are equal.
  append_lines(
      {elements.blame([&] { return rows_from_json(elements.json(), arrow::schema(fields)); })},
      expected_);
  std::ranges::sort(expected_);
}

std::unique_ptr<Sink> Expectation::make_sink() const {
  return std::make_unique<CollectingSink>(revised_, fields_, found_);
}

std::string Expectation::differences() const {
  Lines found = *found_;
  std::ranges::sort(found);
  if (found == expected_) return "";
  return message("  {}:\n{}{}", what_, only_in(expected_, found, "missing   "),
                 only_in(found, expected_, "unexpected"));
}

}  // namespace millrace
