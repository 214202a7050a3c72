#include "io/archive/message_finder.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/text.h"
#include "io/archive/playback.h"

namespace millrace {
namespace {

/// Adds to `to` a message with the position and `payload`, in the envelope of one of `from`.
void add_in_envelope(const Messages& from, std::size_t index, const Origin::Record& payload,
                     Messages& to) {
  const Messages::Message& sent = from[index];
  to.arrival = from.arrival;
  to.add({.payload = to.keep(payload.raw),
          .key = sent.key.transform([&](Messages::Slice key) { return to.keep(from.view(key)); }),
          .position = payload.position,
          .published = sent.published});
  for (const auto& [name, value] : from.attributes(index)) {
    to.add_attribute(from.view(name), from.view(value));
  }
}

/// The search for one record's message. Each run of a job may have had one at its position.
struct Search {
  std::string_view raw;
  /// The best so far, alone, and the run that had it.
  Messages found;
  Timestamp run;
  int candidates = 0;
  /// Its payload is the record. That of an edited record which has failed again is not.
  bool is_certain = false;
};

}  // namespace

std::expected<Messages, std::string> MessageFinder::find(const Origin& records,
                                                         const Origin& originals) {
  std::map<std::int64_t, Search> searches;
  for (const auto& [raw, position] : originals.records) searches[position].raw = raw;
  std::size_t uncertain = searches.size();

  const auto may_hold_any = [&](const Contents& contents) {
    const auto span = contents.find(records.source);
    if (span == contents.end()) return false;
    return searches.lower_bound(span->second.first) != searches.upper_bound(span->second.second);
  };
  const auto look_through = [&](const Messages& chunk, Timestamp run) {
    for (std::size_t index = 0; chunk.source == records.source && index < chunk.size(); ++index) {
      const auto place = searches.find(chunk[index].position);
      if (place == searches.end() || place->second.is_certain) continue;
      Search& search = place->second;
      search.found = {};
      add_in_envelope(chunk, source_.envelope_of(index), {}, search.found);
      search.run = run;
      ++search.candidates;
      // A letter's bytes can lack a line end, or be cut short.
      search.is_certain =
          chunk.view(chunk[index].payload.value_or(Messages::Slice{})).starts_with(search.raw);
      if (search.is_certain) --uncertain;
    }
  };

  for (const ArchiveFile& file : folder_.files() | std::views::reverse) {
    if (uncertain == 0) break;
    const auto known = contents_.find(file.path);
    if (known != contents_.end() && !may_hold_any(known->second)) continue;
    Contents contents;
    for_each_chunk_in(file, [&](const Messages& chunk) {
      const std::int64_t first = chunk[0].position;
      const std::int64_t last = chunk[chunk.size() - 1].position;
      auto& span = contents.try_emplace(chunk.source, first, last).first->second;
      span = {std::min(span.first, first), std::max(span.second, last)};
      look_through(chunk, file.run);
    });
    contents_[file.path] = std::move(contents);
  }

  Messages messages;
  messages.source = records.source;
  for (const Origin::Record& record : records.records) {
    const Search& search = searches.at(record.position);
    if (!search.is_certain && search.candidates != 1) {
      return std::unexpected(
          message("it needs the rest of its message, and the archive lacks that of {}:{}",
                  records.source, record.position));
    }
    // A chunk has one header, and each run of a pipe has its own.
    if (search.run != searches.begin()->second.run) {
      return std::unexpected("these letters are of several runs, so each run's need a --from file");
    }
    add_in_envelope(search.found, 0, record, messages);
  }
  return messages;
}

}  // namespace millrace
