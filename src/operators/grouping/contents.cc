#include "operators/grouping/contents.h"

#include <algorithm>
#include <stdexcept>

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/row_codec.h"
#include "host/status.h"

namespace millrace {
namespace {

ArrayPtr values_of(const Aggregate& aggregate, const Batch& batch) {
  if (!aggregate.as_record) return batch.columns->column(aggregate.columns.front());
  return must(batch.project(aggregate.columns).columns->ToStructArray());
}

void write_items_of(std::vector<std::string_view> lists, ByteWriter& out) {
  std::uint64_t items = 0;
  for (std::string_view& list : lists) {
    ByteReader in(list);
    if (in.fixed<bool>()) items += in.varint();
    list = in.rest();
  }
  out.fixed(true);
  out.varint(items);
  for (const std::string_view list : lists) out.raw(list);
}

}  // namespace

Contents::Contents(const GroupingPlan& plan, BagStore* bags)
    : plan_(plan), bags_(bags), words_(plan.trigger.cells()) {
  for (const Aggregate& aggregate : plan.aggregates) {
    if (aggregate.flat) {
      places_.push_back(std::exchange(words_, words_ + aggregate.flat->words()));
    } else if (aggregate.combiner) {
      places_.push_back(accumulators_++);
    } else {
      places_.push_back(collected_.size());
      collected_.emplace_back();
    }
  }
  open(merged_, {}, {});
}

void Contents::open(Group& group, std::string_view key, Window window) const {
  group.window = window;
  group.words.resize(words_);
  if (accumulators_ == 0 && collected_.empty() && !plan_.retracts) return;
  group.extras = std::make_unique<Group::Extras>();
  reset_accumulators(group);
  for (std::size_t place = 0; place < collected_.size(); ++place) {
    // A session keeps this name as it grows. No other can start at a time that it covers.
    ByteWriter owner(group.extras->collections.emplace_back().owner);
    owner.raw(key);
    owner.fixed(window.start);
    owner.varint(place);
  }
}

void Contents::add(int input, const Batch& batch, std::span<const RowId> rows,
                   std::span<Group* const> groups, std::vector<Rejection>& failures) {
  word_targets_.resize(groups.size());
  std::ranges::transform(groups, word_targets_.begin(),
                         [](Group* group) { return group->words.data(); });
  for (std::size_t index = 0; index < places_.size(); ++index) {
    const Aggregate& aggregate = plan_.aggregates[index];
    const std::size_t place = places_[index];
    if (aggregate.input != input) continue;
    if (aggregate.flat) {
      aggregate.flat->add(*values_of(aggregate, batch), rows, word_targets_, place);
    } else if (aggregate.combiner) {
      accumulator_targets_.resize(groups.size());
      std::ranges::transform(groups, accumulator_targets_.begin(), [place](Group* group) {
        return group->extras->accumulators[place].get();
      });
      aggregate.combiner->add({batch, *values_of(aggregate, batch), rows, accumulator_targets_},
                              failures);
    } else {
      collect(place, *batch.project(aggregate.columns).columns, rows, groups);
    }
  }
}

void Contents::collect(std::size_t place, const arrow::RecordBatch& columns,
                       std::span<const RowId> rows, std::span<Group* const> groups) {
  const RowEncoder encoder(columns);
  std::string value;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    value.clear();
    encoder.encode(rows[i], value);
    auto& [owner, bag] = groups[i]->extras->collections[place];
    ByteWriter(bag.tail).text(value);
    bags_->settle(owner, bag);
  }
}

void Contents::add_combined(std::string_view encoded, Group& group) {
  ByteReader in(encoded);
  GroupCodec{&plan_}.decode(in, decoded_);
  merge_accumulators(group, decoded_);
}

void Contents::absorb(Group& into, Group& from) {
  merge_accumulators(into, from);
  for (std::size_t place = 0; place < collected_.size(); ++place) {
    Group::Collection& kept = into.extras->collections[place];
    Group::Collection& copied = from.extras->collections[place];
    if (kept.bag.chunks < copied.bag.chunks) std::swap(kept, copied);
    bags_->read(copied.owner, copied.bag, [&](std::string_view run) { kept.bag.tail.append(run); });
    bags_->settle(kept.owner, kept.bag);
  }
  release(from);
}

void Contents::clear(Group& group) {
  reset_accumulators(group);
  release(group);
}

void Contents::release(Group& group) {
  if (collected_.empty()) return;
  for (auto& [owner, bag] : group.extras->collections) bags_->clear(owner, bag);
}

void Contents::reset_accumulators(Group& group) const {
  std::ranges::fill(std::span(group.words).subspan(plan_.trigger.cells()), 0);
  if (accumulators_ == 0) return;
  group.extras->accumulators.clear();
  for (const Aggregate& aggregate : plan_.aggregates) {
    if (aggregate.combiner) group.extras->accumulators.push_back(aggregate.combiner->create());
  }
}

void Contents::merge_accumulators(Group& into, const Group& from) const {
  for (std::size_t index = 0; index < places_.size(); ++index) {
    const Aggregate& aggregate = plan_.aggregates[index];
    const std::size_t place = places_[index];
    if (aggregate.flat) aggregate.flat->merge(&into.words[place], &from.words[place]);
    if (aggregate.combiner)
      into.extras->accumulators[place]->merge(*from.extras->accumulators[place]);
  }
}

void Contents::read(const Group& group) {
  pane_ = &group;
  for (std::string& values : collected_) values.clear();
  read_collections(group);
}

void Contents::read_also(const Group& group) {
  if (pane_ != &merged_) {
    reset_accumulators(merged_);
    merge_accumulators(merged_, *std::exchange(pane_, &merged_));
  }
  merge_accumulators(merged_, group);
  read_collections(group);
}

void Contents::read_collections(const Group& group) {
  for (std::size_t place = 0; place < collected_.size(); ++place) {
    const auto& [owner, bag] = group.extras->collections[place];
    bags_->read(owner, bag, [&](std::string_view run) { collected_[place].append(run); });
  }
}

std::vector<std::string_view> Contents::collected(std::size_t aggregate) const {
  const std::string& encoded = collected_[places_[aggregate]];
  check_pane_size(encoded.size());
  std::vector<std::string_view> values;
  for (ByteReader in(encoded); !in.done();) values.push_back(in.text());
  return values;
}

void Contents::write_aggregates(std::string& out) const {
  ByteWriter writer(out);
  std::size_t index = 0;
  try {
    for (; index < places_.size(); ++index) write_aggregate(index, writer);
  } catch (const std::exception& error) {
    throw std::runtime_error(message("`{}`: {}", plan_.aggregates[index].name, error.what()));
  }
}

void Contents::write_aggregate(std::size_t index, ByteWriter& out) const {
  const Aggregate& aggregate = plan_.aggregates[index];
  if (aggregate.flat) return aggregate.flat->extract(&pane_->words[places_[index]], out);
  if (aggregate.combiner) return pane_->extras->accumulators[places_[index]]->extract(out);
  if (aggregate.concatenates) return write_items_of(collected(index), out);
  const std::vector<std::string_view> values = collected(index);
  out.fixed(true);
  out.varint(values.size());
  for (const std::string_view value : values) {
    if (aggregate.as_record) out.fixed(true);
    out.raw(value);
  }
}

}  // namespace millrace
