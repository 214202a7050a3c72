#include "io/bigquery/requests.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "base/units.h"
#include "io/bigquery/proto_encoder.h"

namespace millrace::bigquery {
namespace {

/// A request must be under 10 MB, with its schema.
constexpr std::size_t kLargestRow = 9 * kMiB;
constexpr std::size_t kRequestBytes = 2 * kMiB;
constexpr std::size_t kFramingBytes = 5;
/// A dead letter has three values that can be long.
constexpr std::size_t kLongestLetterValue = 2 * kMiB;

class MessageEncoder {
 public:
  MessageEncoder(const HeldRows& held, const RowFormat& format)
      : held_(&held),
        format_(&format),
        retracts_(*held.columns->column_data(std::ssize(format.columns))) {
    const std::size_t longest = format.cuts_values ? kLongestLetterValue : std::string::npos;
    for (int i = 0; i < std::ssize(format.columns); ++i) {
      fields_.emplace_back(*held.columns->columns()[i], format.columns[i], i + 1, longest);
    }
    if (format.order_by) order_by_.emplace(*held.columns->column_data(*format.order_by));
  }

  /// Replaces `out`, and returns why BigQuery would refuse it, if it would.
  std::string encode(RowId row, std::string& out) {
    out.clear();
    std::string fault;
    for (const FieldEncoder& field : fields_) field.encode(row, out, fault);
    if (format_->has_key) {
      const int next = static_cast<int>(fields_.size()) + 1;
      encode_text_field(next, flag_at(retracts_, row) ? "DELETE" : "UPSERT", out);
      encode_text_field(next + 1, rank_of(row), out);
    }
    if (out.size() <= kLargestRow) return fault;
    return message("the row takes {}, and the most that can go to BigQuery is {}",
                   format_size(std::ssize(out)), format_size(kLargestRow));
  }

 private:
  /// Unsigned, in the same order, with NULL least.
  std::uint64_t order_of(RowId row) const {
    if (!order_by_ || order_by_->is_null(row)) return 0;
    const std::int64_t value = order_by_->kind == Kind::date
                                   ? value_at<std::int32_t>(*order_by_, row)
                                   : value_at<std::int64_t>(*order_by_, row);
    return static_cast<std::uint64_t>(value) ^ (std::uint64_t{1} << 63U);
  }

  /// The greatest of a key wins whatever the order of arrival, so a row may be sent twice.
  std::string_view rank_of(RowId row) {
    const RowPlace place = held_->place_of(row);
    char* end = std::to_chars(rank_.begin(), rank_.end(), order_of(row), 16).ptr;
    for (const std::int64_t part : {format_->run_rank, place.epoch, place.index}) {
      *end++ = '/';
      end = std::to_chars(end, rank_.end(), part, 16).ptr;
    }
    return {rank_.begin(), end};
  }

  const HeldRows* held_;
  const RowFormat* format_;
  std::vector<FieldEncoder> fields_;
  ColumnView retracts_;
  std::optional<ColumnView> order_by_;
  std::array<char, 4 * 17> rank_{};
};

}  // namespace

Columns RowFormat::message_fields() const {
  Columns fields = columns;
  if (has_key) {
    fields.push_back({"_CHANGE_TYPE", "STRING"});
    fields.push_back({"_CHANGE_SEQUENCE_NUMBER", "STRING"});
  }
  return fields;
}

void make_requests(const Outbox& outbox, const Committable& epoch, const RowFormat& format,
                   std::vector<RefusedRow>& refused, const std::function<void(Request)>& pass_on) {
  Request request;
  // Of every row that the request stands for, whether it holds the row or not.
  std::size_t weight = 0;
  const auto cut = [&] {
    if (!request.places.empty()) pass_on(std::exchange(request, {}));
    weight = 0;
  };
  std::string bytes;
  for (const Outbox::Part& part : outbox.parts(epoch)) {
    const HeldRows held = outbox.read(part);
    MessageEncoder encoder(held, format);
    for (RowId row = 0; std::cmp_less(row, part.spooled.rows); ++row) {
      std::string fault = encoder.encode(row, bytes);
      if (weight + bytes.size() > kRequestBytes) cut();
      weight += bytes.size() + kFramingBytes;
      if (std::ranges::binary_search(part.rejected, row)) continue;
      if (!fault.empty()) {
        refused.push_back({held.place_of(row), std::move(fault)});
        continue;
      }
      request.append.bytes += bytes;
      request.append.ends.push_back(request.append.bytes.size());
      request.places.push_back(held.place_of(row));
    }
  }
  cut();
}

}  // namespace millrace::bigquery
