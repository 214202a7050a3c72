#include "io/bigquery/appender.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"

namespace millrace::bigquery {
namespace {

constexpr std::size_t kRequestsInFlight = 16;

}  // namespace

Appender::Appender(WriteApi& api, TableId table, RowFormat format, const SinkContext& run,
                   Cursor cursor)
    : api_(&api),
      table_(std::move(table)),
      format_(std::move(format)),
      run_(&run),
      cursor_(std::move(cursor)),
      landed_(cursor_.offset),
      in_doubt_(!cursor_.stream.empty() && !run.pending.empty() &&
                run.pending.back().epoch > cursor_.epoch) {
  // It may have expired while the job was stopped.
  if (!in_doubt_) cursor_.stream.clear();
}

void Appender::open_stream() {
  cursor_.stream = format_.has_key ? WriteApi::default_stream(table_) : api_->create_stream(table_);
  landed_ = cursor_.offset = 0;
  cursor_.save(*run_, table_);
}

void Appender::commit(const Outbox& outbox, std::span<const Committable> epochs) {
  if (cursor_.stream.empty()) open_stream();
  Attempt attempt{.next_offset = cursor_.offset};
  std::map<Epoch, std::int64_t> ends;
  for (const Committable& epoch : epochs) {
    if (epoch.epoch <= cursor_.epoch) continue;
    make_requests(outbox, epoch, format_, attempt.refused,
                  [&](Request request) { queue(std::move(request), attempt); });
    if (attempt.refused.empty()) ends[epoch.epoch] = attempt.next_offset;
  }
  send(attempt);

  Cursor moved = cursor_;
  for (const auto& [epoch, end] : ends) {
    if (end <= landed_) std::tie(moved.epoch, moved.offset) = std::pair(epoch, end);
  }
  if (moved.epoch > cursor_.epoch) {
    moved.save(*run_, table_);
    cursor_ = moved;
    in_doubt_ = !attempt.refused.empty();
  }
  const auto rest = std::ranges::upper_bound(epochs, cursor_.epoch, {}, &Committable::epoch);
  outbox.settle(epochs, rest - epochs.begin(), std::move(attempt.refused));
}

void Appender::queue(Request request, Attempt& attempt) {
  if (!attempt.refused.empty()) return;
  request.append.offset = attempt.next_offset;
  attempt.next_offset += std::ssize(request.places);
  if (attempt.next_offset <= landed_) return;
  attempt.appends.push_back(std::move(request.append));
  attempt.places.push_back(std::move(request.places));
  if (attempt.appends.size() == kRequestsInFlight) send(attempt);
}

void Appender::send(Attempt& attempt) {
  if (attempt.appends.empty()) return;
  const auto appends = std::exchange(attempt.appends, {});
  const auto places = std::exchange(attempt.places, {});
  const auto results = api_->append(cursor_.stream, format_.message_fields(), appends);
  if (results[0].stream_is_gone()) lose_stream(results[0]);
  in_doubt_ = true;

  // A row can have an error for each of its fields.
  std::map<RowPlace, std::string> reasons;
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const auto& [row, reason] : results[i].row_errors) {
      reasons.emplace(places[i].at(row), reason);
    }
    // Those after a refused one have met the gap that it left.
    if (!reasons.empty()) continue;
    if (!results[i].landed()) throw_fault(results[i].code, results[i].reason);
    landed_ = appends[i].offset + std::ssize(places[i]);
  }
  for (auto& [place, reason] : reasons) attempt.refused.push_back({place, std::move(reason)});
}

void Appender::lose_stream(const AppendResult& result) {
  if (in_doubt_ && !format_.has_key) {
    throw JobError(message(
        "BigQuery has dropped the stream that `{}` was writing to, so there is no telling which of "
        "its last rows the table has. Check the table, and start a new run with --fresh. ({})",
        run_->step, result.reason));
  }
  cursor_.stream.clear();
  throw NotFound(message("BigQuery: {}", result.reason));
}

}  // namespace millrace::bigquery
