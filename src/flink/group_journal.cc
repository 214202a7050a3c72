#include "flink/group_journal.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/units.h"
#include "host/disk.h"
#include "host/status.h"
#include "state/cold_table.h"

namespace millrace::flink {
namespace {

constexpr std::int64_t kPieceBytes = 256 * kKiB;

}  // namespace

void GroupJournal::catch_up() {
  std::shared_ptr<arrow::io::OutputStream> file;
  std::array<std::string, kKeyGroups> unwritten;
  const auto write = [&](int group) {
    std::string& records = unwritten[group];
    if (records.empty()) return;
    must(file->Write(records));
    extents_[group].push_back({size_, std::ssize(records)});
    size_ += std::ssize(records);
    records.clear();
  };
  table_->checkpoint([&](const JournalUpdate& update) {
    if (update.restarts) {
      size_ = 0;
      extents_ = {};
    }
    if (!file) file = update.restarts ? local_disk().create(path_) : local_disk().append(path_);
    for (ByteReader in(update.records); !in.done();) {
      const char* start = in.rest().data();
      const int group = Key{in.text()}.group();
      const std::string_view entry = in.text();
      unwritten[group].append(start, entry.data() + entry.size());
      if (std::ssize(unwritten[group]) >= kPieceBytes / 4) write(group);
    }
  });
  for (int group = 0; group < kKeyGroups; ++group) write(group);
  must(file->Close());
}

void GroupJournal::export_group(int group, const RecordSink& take) const {
  export_cold_entries({table_->home().store, table_name(), {group, group + 1}}, take);
  if (extents_[group].empty()) return;
  const auto file = local_disk().open(path_);
  std::string records;
  for (const auto [offset, size] : extents_[group]) {
    records += std::string_view(*must(file->ReadAt(offset, size), "cannot read " + path_));
    if (std::ssize(records) >= kPieceBytes) take(std::exchange(records, {}));
  }
  if (!records.empty()) take(records);
}

void export_cold_entries(const TableHome& home, const RecordSink& take) {
  std::string records;
  ColdTable(home).for_each([&](Key key, std::string_view entry) {
    ByteWriter out(records);
    out.text(key.bytes);
    out.text(entry);
    if (std::ssize(records) >= kPieceBytes) take(std::exchange(records, {}));
  });
  if (!records.empty()) take(records);
}

}  // namespace millrace::flink
