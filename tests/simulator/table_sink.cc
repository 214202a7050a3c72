#include "tests/simulator/table_sink.h"

#include <algorithm>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "host/disk.h"
#include "host/status.h"
#include "millrace/bytes.h"
#include "millrace/errors.h"

namespace millrace::simulator {
namespace {

class TableSink final : public Sink, public Destination {
 public:
  TableSink(Table& table, std::vector<int> key, Dice& dice, Sabotage sabotage)
      : table_(table), key_(std::move(key)), dice_(dice), sabotage_(sabotage) {}

  bool has_key() const override { return !key_.empty(); }
  bool can_reject() const override { return table_.picky; }
  std::string describe() const override { return "a table"; }
  Destination& destination() override { return *this; }

  void open(const SinkContext& context) override {
    if (dice_.one_in(10)) throw Unavailable("the table is locked");
    disk_ = context.disk;
    step_ = context.step;
    folder_ = context.staging;
    disk_->make_folder(folder_);
    for (const std::string& name : disk_->list(folder_)) {
      if (!std::ranges::contains(context.pending, std::stoll(name), &Committable::epoch)) {
        disk_->remove(path_of(name));
      }
    }
  }

  void write(const Batch& encoded) override {
    const Batch keys = encoded.project(key_);
    for (const RowId row : encoded.rows()) {
      std::string key;
      std::string values;
      write_json_row(*keys.columns, row, key);
      if (!encoded.retracts(row)) write_json_row(*encoded.columns, row, values);
      ByteWriter(changes_).text(key);
      ByteWriter(changes_).text(values);
      ByteWriter(changes_).text(table_.picky ? encoded.origin->records[(*encoded.records)[row]].raw
                                             : "");
    }
  }

  std::optional<Prepared> prepare(Epoch epoch) override {
    if (changes_.empty()) return std::nullopt;
    const std::string name = std::to_string(epoch);
    must(disk_->create(path_of(name))->Write(std::exchange(changes_, {})));
    if (sabotage_ == Sabotage::commit_before_checkpoint && !table_.picky) apply({step_, epoch});
    if (sabotage_ == Sabotage::checkpoint_before_rows_are_durable) return Prepared{};
    return Prepared{.to_sync = {path_of(name), folder_}};
  }

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    for (const Committable& epoch : epochs) {
      if (dice_.one_in(10)) throw Unavailable("the table is locked");
      apply(epoch);
      disk_->remove(path_of(std::to_string(epoch.epoch)));
    }
    if (dice_.one_in(10)) throw Unavailable("the answer was lost");
    return {};
  }

 private:
  std::string path_of(const std::string& name) const { return message("{}/{}", folder_, name); }

  /// A token has a mark for each refused row that is a dead letter already.
  [[noreturn]] static void refuse(Committable epoch, const std::string& raw) {
    const auto bytes = std::make_shared<std::string>(raw);
    const Batch row{.columns = arrow::RecordBatch::Make(arrow::schema({}), 1, arrow::ArrayVector{}),
                    .records = share<RecordId>({0}),
                    .origin = std::make_shared<Origin>(Origin{"events", bytes, {{*bytes}}})};
    epoch.token += '-';
    throw NeedsAmending({{epoch, row, {{0, Failure::rejected, "the table is picky"}}}});
  }

  void apply(const Committable& epoch) {
    if (epoch.epoch <= table_.committed) return;
    const std::string changes = disk_->read(path_of(std::to_string(epoch.epoch)));
    std::vector<std::pair<std::string, std::string>> taken;
    std::size_t refused = 0;
    for (ByteReader in(changes); !in.done();) {
      const std::string_view key = in.text();
      const std::string_view values = in.text();
      const std::string raw(in.text());
      if (raw.empty() || !is_refused(std::stoll(raw))) {
        taken.emplace_back(key, values);
      } else if (++refused > epoch.token.size()) {
        refuse(epoch, raw);
      }
    }
    for (const auto& [key, values] : taken) {
      if (has_key()) table_.rows.erase(key);
      if (!values.empty()) table_.rows.emplace(key, values);
    }
    table_.committed = epoch.epoch;
  }

  Table& table_;
  std::vector<int> key_;
  Dice& dice_;
  Sabotage sabotage_;
  Disk* disk_ = nullptr;
  std::string step_;
  std::string folder_;
  std::string changes_;
};

}  // namespace

std::unique_ptr<Sink> make_table_sink(Table& table, std::vector<int> key, Dice& dice,
                                      Sabotage sabotage) {
  return std::make_unique<TableSink>(table, std::move(key), dice, sabotage);
}

}  // namespace millrace::simulator
