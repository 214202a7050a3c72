#include "ui/letter_tally.h"

#include <ranges>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "data/json_text.h"
#include "data/reason_pattern.h"

namespace millrace::ui {
namespace {

constexpr std::size_t kMostPatterns = 20;
constexpr std::size_t kSamples = 3;
constexpr std::size_t kSampleBytes = 1000;

class LetterColumns {
 public:
  explicit LetterColumns(const arrow::RecordBatch& columns) : columns_(columns) {}

  const arrow::BinaryArray& text(const char* name) const {
    return column<arrow::BinaryArray>(name);
  }

  LetterTally::Sample sample(RowId row) const {
    std::string element;
    std::string_view shown = text("raw").GetView(row);
    if (text("raw").IsNull(row)) {
      write_plain_value(column<arrow::Array>("element"), row, element);
      shown = element;
    }
    return {
        .reason = std::string(text("reason").GetView(row).substr(0, kSampleBytes)),
        .text = std::string(shown.substr(0, kSampleBytes)),
        .is_cut = shown.size() > kSampleBytes,
        .source = text("source").GetString(row),
        .position = column<arrow::Int64Array>("position")[row],
        .failed_at = Timestamp(Duration(column<arrow::TimestampArray>("failed_at").Value(row)))};
  }

 private:
  template <class Array>
  const Array& column(const char* name) const {
    return static_cast<const Array&>(*columns_.GetColumnByName(name));
  }

  const arrow::RecordBatch& columns_;
};

}  // namespace

void LetterTally::add(std::string_view step, const Batch& letters) {
  const LetterColumns columns(*letters.columns);
  const arrow::BinaryArray& kinds = columns.text("kind");
  const arrow::BinaryArray& reasons = columns.text("reason");
  std::map<std::pair<std::string_view, std::string>, Rows> alike;
  for (const RowId row : letters.rows()) {
    alike[{kinds.GetView(row), reason_pattern(reasons.GetView(row))}].push_back(row);
  }

  const std::scoped_lock lock(mutex_);
  for (const auto& [key, rows] : alike) {
    Group& group = groups_[group_for(step, key.first, key.second)];
    group.count += std::ssize(rows);
    for (const RowId row : std::span(rows).last(std::min(rows.size(), kSamples))) {
      group.samples.push_front(columns.sample(row));
    }
    group.samples.resize(std::min(group.samples.size(), kSamples));
  }
}

std::size_t LetterTally::group_for(std::string_view step, std::string_view kind,
                                   const std::string& pattern) {
  // No pattern begins with a digit, so this one is free to stand for the rest.
  const std::string rest = "0";
  auto& numbers = numbers_[{std::string(step), std::string(kind)}];
  const bool is_rest = numbers.size() >= kMostPatterns && !numbers.contains(pattern);
  const auto [number, is_new] = numbers.try_emplace(is_rest ? rest : pattern, groups_.size());
  if (is_new) groups_.push_back({std::string(step), std::string(kind), is_rest});
  return number->second;
}

std::vector<LetterTally::Group> LetterTally::groups() const {
  const std::scoped_lock lock(mutex_);
  return groups_;
}

}  // namespace millrace::ui
