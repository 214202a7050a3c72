#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/text.h"
#include "io/tables/outbox.h"
#include "io/tables/table_options.h"
#include "millrace/errors.h"

namespace millrace {

/// A sink for a table on a server, which may refuse single rows. It is its own Destination.
class OutboxSink : public RewritableSink, public Destination {
 public:
  bool has_key() const final { return table_.has_key(); }
  Upsert upsert() const final { return table_.upsert(); }
  bool can_reject() const final { return true; }
  std::string describe() const final { return describe_table(table_, *schema_, place_); }

  void rewrite(const Rewrite& rewrite) override { table_.rewrite(rewrite); }

  void open(const SinkContext& context) final {
    context_ = context;
    check_target();
    outbox_.emplace(context_, schema_);
  }
  Destination& destination() final { return *this; }

  Batch encode(const Batch& batch) const final { return Outbox::encode(batch); }
  void write(const Batch& encoded) final { outbox_->write(encoded); }
  std::optional<Prepared> prepare(Epoch epoch) final { return outbox_->prepare(epoch); }

 protected:
  OutboxSink(TableOptions table, SchemaPtr schema, std::string place)
      : table_(std::move(table)), schema_(std::move(schema)), place_(std::move(place)) {}

  /// Throws PipelineError unless the table suits the rows and the state. It changes nothing.
  virtual void check_target() = 0;

  const TableOptions& table() const { return table_; }
  const SchemaPtr& schema() const { return schema_; }
  const SinkContext& context() const { return context_; }
  const Outbox& outbox() const { return *outbox_; }

  std::string label() const { return message("table `{}` in {}", table_.name, place_); }
  /// Opens a message about a table that does not suit.
  std::string refusal() const { return message("`{}` cannot write to {}", context_.step, label()); }
  void require_leave_to_create() const {
    if (table_.create_if_needed) return;
    throw PipelineError(message(
        "{}: there is no such table. Create it, or set `create_disposition: CREATE_IF_NEEDED`.",
        refusal()));
  }

 private:
  TableOptions table_;
  SchemaPtr schema_;
  std::string place_;
  SinkContext context_;
  std::optional<Outbox> outbox_;
};

}  // namespace millrace
