#include "engine/state_folder.h"

#include <algorithm>

#include <arrow/io/interfaces.h>

#include "base/hash.h"
#include "base/text.h"
#include "host/status.h"
#include "state/state_store.h"

namespace millrace {
namespace {

/// Comes before each piece of records in a journal.
struct SegmentHeader {
  std::int64_t size;
  std::uint64_t checksum;
};

}  // namespace

std::string StateFolder::cold_path(std::string_view snapshot) const {
  return message("{}/cold/{}", path_, snapshot);
}

std::string StateFolder::staging_path(const std::string& run_id, const std::string& step) const {
  return message("{}/staging/{}/{}", path_, run_id, to_hex(hash_bytes(step)));
}

std::string StateFolder::journal_path(const Manifest::Journal& journal) const {
  return message("{}/journal/{}", path_, journal.file);
}

std::optional<Manifest> StateFolder::read_manifest() const {
  if (!disk_.exists(manifest_path())) return std::nullopt;
  Manifest manifest = decode_manifest(disk_.read(manifest_path()), manifest_path());
  if (!manifest.cold.empty() && !disk_.exists(cold_path(manifest.cold))) {
    throw_damaged(cold_path(manifest.cold), "it is missing");
  }
  return manifest;
}

void StateFolder::replay(const Manifest& manifest, StateTable& table, Timestamp now) const {
  const TableHome& home = table.home();
  for (const Manifest::Journal& journal : manifest.journals) {
    const bool overlaps =
        journal.first_group < home.groups.last && home.groups.first < journal.last_group;
    if (journal.table != home.name || !overlaps) continue;
    const std::string path = journal_path(journal);
    if (!disk_.exists(path)) throw_damaged(path, "it is missing");
    const auto file = disk_.open(path);
    if (must(file->GetSize()) < journal.size) throw_damaged(path, "it is cut short");
    std::string records;
    for (std::int64_t at = 0; at < journal.size; at += std::ssize(records)) {
      SegmentHeader header{};
      at += must(file->ReadAt(at, sizeof header, &header), "cannot read " + path);
      if (header.size < 0 || header.size > journal.size - at)
        throw_damaged(path, "a length is wrong");
      records.resize(header.size);
      must(file->ReadAt(at, header.size, records.data()), "cannot read " + path);
      if (hash_bytes(records) != header.checksum) throw_damaged(path, "a checksum is wrong");
      table.replay(records);
      table.maintain(now);
    }
  }
}

void StateFolder::adopt(const Manifest& manifest) {
  last_ = manifest;
  if (manifest.epoch == 0) disk_.remove(manifest_path());
  // A killed process may have left the manifest's name unsynced. It must be durable before
  // anything is deleted or committed on its word.
  disk_.sync(path_);
  remove_all_but(path_ + "/staging", {manifest.run_id});
  remove_unused();
}

void StateFolder::overlay(const Manifest& manifest) {
  last_ = read_manifest().value_or(manifest);
  disk_.sync(path_);
  remove_all_but(path_ + "/staging", {manifest.run_id, last_.run_id});
  remove_unused();
  last_ = manifest;
}

ExtendedJournal StateFolder::extend_journal(StateTable& table, Epoch epoch) const {
  const TableHome& home = table.home();
  const auto number = std::ranges::find(home.store->tables, &table) - home.store->tables.begin();
  const Manifest::Journal fresh{home.name, home.groups.first, home.groups.last,
                                message("{}-{}", epoch, number)};
  const auto earlier = std::ranges::find_if(last_.journals, [&](const Manifest::Journal& each) {
    return each.table == fresh.table && each.first_group == fresh.first_group;
  });
  ExtendedJournal extended{earlier == last_.journals.end() ? fresh : *earlier};
  Manifest::Journal& journal = extended.journal;
  std::shared_ptr<arrow::io::OutputStream> file;
  extended.recurring_bytes = table.checkpoint([&](const JournalUpdate& update) {
    if (update.restarts) journal = fresh;
    if (update.records.empty()) return;
    if (!file) {
      const std::string& path = extended.to_sync.emplace_back(journal_path(journal));
      const bool is_new = journal.size == 0;
      if (is_new) disk_.make_folder(folder_of(path));
      file = is_new ? disk_.create(path) : disk_.append(path);
      if (is_new) extended.to_sync.push_back(folder_of(path));
    }
    const SegmentHeader header{std::ssize(update.records), hash_bytes(update.records)};
    must(file->Write(&header, sizeof header));
    must(file->Write(update.records));
    journal.size += static_cast<std::int64_t>(sizeof header) + header.size;
  });
  if (file) must(file->Close());
  return extended;
}

void StateFolder::write(Snapshot snapshot) {
  Manifest& manifest = snapshot.manifest;
  for (const std::string& path : snapshot.to_sync) disk_.sync(path);
  disk_.replace(manifest_path(), encode_manifest(manifest));
  last_ = std::move(manifest);
  remove_unused();
}

void StateFolder::settle(const std::function<void(Manifest&)>& update) {
  if (last_.pending.empty()) return;
  update(last_);
  disk_.replace(manifest_path(), encode_manifest(last_));
}

void StateFolder::remove_unused() {
  std::vector<std::string> journals;
  journals.reserve(last_.journals.size());
  for (const Manifest::Journal& journal : last_.journals) journals.push_back(journal.file);
  remove_all_but(path_ + "/journal", journals);
  remove_all_but(path_ + "/cold", {last_.cold, std::string(kLiveCold)});
}

void StateFolder::remove_all_but(const std::string& folder, const std::vector<std::string>& kept) {
  for (const std::string& name : disk_.list(folder)) {
    if (!std::ranges::contains(kept, name)) disk_.remove(message("{}/{}", folder, name));
  }
}

}  // namespace millrace
