#include "tests/simulator/table_sink.h"

#include <algorithm>

#include <arrow/io/interfaces.h>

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
  std::string describe() const override { return "a table"; }
  Destination& destination() override { return *this; }

  void open(const SinkContext& context) override {
    if (dice_.one_in(10)) throw Unavailable("the table is locked");
    disk_ = context.disk;
    folder_ = context.staging;
    disk_->make_folder(folder_);
    for (const std::string& name : disk_->list(folder_)) {
      if (!std::ranges::contains(context.pending, name, &Committable::token)) {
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
    }
  }

  std::optional<Prepared> prepare(Epoch epoch) override {
    if (changes_.empty()) return std::nullopt;
    const std::string name = std::to_string(epoch);
    must(disk_->create(path_of(name))->Write(std::exchange(changes_, {})));
    if (sabotage_ == Sabotage::commit_before_checkpoint) apply({.epoch = epoch, .token = name});
    if (sabotage_ == Sabotage::checkpoint_before_rows_are_durable) return Prepared{name};
    return Prepared{name, {path_of(name), folder_}};
  }

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    for (const Committable& epoch : epochs) {
      if (dice_.one_in(10)) throw Unavailable("the table is locked");
      apply(epoch);
      disk_->remove(path_of(epoch.token));
    }
    if (dice_.one_in(10)) throw Unavailable("the answer was lost");
    return {};
  }

 private:
  std::string path_of(const std::string& name) const { return message("{}/{}", folder_, name); }

  void apply(const Committable& epoch) {
    if (epoch.epoch <= table_.committed) return;
    const std::string changes = disk_->read(path_of(epoch.token));
    for (ByteReader in(changes); !in.done();) {
      const std::string key(in.text());
      const std::string_view values = in.text();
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
  std::string folder_;
  std::string changes_;
};

}  // namespace

std::unique_ptr<Sink> make_table_sink(Table& table, std::vector<int> key, Dice& dice,
                                      Sabotage sabotage) {
  return std::make_unique<TableSink>(table, std::move(key), dice, sabotage);
}

}  // namespace millrace::simulator
