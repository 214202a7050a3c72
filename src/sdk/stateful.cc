#include "millrace/stateful.h"

#include <arrow/type.h>

#include "base/text.h"
#include "operators/stateful/keying.h"
#include "sdk/builder.h"
#include "sdk/invoker.h"

namespace millrace::detail {
namespace {

/// Turns a key's bytes into the object that a handler takes.
class KeyReader {
 public:
  KeyReader(const Type& type, const SchemaPtr& key)
      : reader_(type, *key), decoder_(key), object_(type) {}

  std::optional<Rejection> call(Invoker& invoker, Handler handler, std::string_view key,
                                KeyState& state) {
    ByteReader in(key);
    decoder_.append(in);
    const auto misfits = reader_.read_all(decoder_.finish(), object_);
    if (!misfits.empty()) return Rejection{0, Failure::invalid, misfits.front().reason};
    return invoker.on_key(handler, object_[0], state);
  }

 private:
  ObjectReader reader_;
  RowDecoder decoder_;
  Objects object_;
};

class UserHandlers final : public StatefulFn {
 public:
  UserHandlers(std::shared_ptr<const StepCode> code, const StateSpec& spec, const SchemaPtr& key)
      : invoker_(std::move(code), Invoker::Moments::own) {
    if (spec.timer_key != nullptr) timer_key_.emplace(*spec.timer_key, key);
    if (spec.expiry_key != nullptr) expiry_key_.emplace(*spec.expiry_key, key);
  }

  void begin(const Batch* batch, Output& out) override { invoker_.begin(batch, out); }
  void end() override { invoker_.end(); }

  Failed on_element(std::size_t index, const Moment& moment, KeyState& state) override {
    invoker_.moment = moment;
    return invoker_.on_element(index, &state);
  }
  Failed on_timer(std::string_view key, const Moment& moment, KeyState& state) override {
    invoker_.moment = moment;
    return timer_key_->call(invoker_, Handler::timer, key, state);
  }
  Failed on_expiry(std::string_view key, const Moment& moment, KeyState& state) override {
    invoker_.moment = moment;
    return expiry_key_->call(invoker_, Handler::expiry, key, state);
  }

 private:
  Invoker invoker_;
  std::optional<KeyReader> timer_key_;
  std::optional<KeyReader> expiry_key_;
};

std::string read_as_json(const StoredType& stored, ByteReader& in) {
  Objects object(*stored.type);
  object.reserve(1);
  stored.decode(in, object[0]);
  return to_json(*stored.type, object[0]);
}

/// A bag and a set are lists, and a map is a list of keys and values.
std::string cell_as_json(const CellType& cell, std::string_view bytes) {
  ByteReader in(bytes);
  if (cell.kind == CellKind::value) return read_as_json(cell.value, in);
  std::vector<std::string> items;
  while (!in.done()) {
    if (cell.kind == CellKind::bag) {
      items.push_back(read_as_json(cell.value, in));
      continue;
    }
    ByteReader key(in.text());
    ByteReader value(in.text());
    std::string& item = items.emplace_back(read_as_json(cell.key, key));
    if (cell.value.type == nullptr) continue;
    item = "{" + message(R"("key":{},"value":{})", item, read_as_json(cell.value, value)) + "}";
  }
  return "[" + join(items, ",") + "]";
}

CellSpec spec_of(std::string_view name, const CellType& cell) {
  constexpr std::array kKinds{"value", "bag", "map", "event timer", "processing timer"};
  CellSpec spec{std::string(name), cell.kind, kKinds[std::to_underlying(cell.kind)]};
  for (const Type* type : {cell.key.type, cell.value.type}) {
    if (type == nullptr) continue;
    spec.layout += " " + layout_of(*type);
    spec.to_json = std::bind_front(cell_as_json, cell);
  }
  return spec;
}

}  // namespace

Node add_stateful(Node input, UserFn fn, StateSpec state) {
  return apply_to(input, fn.type, [&](const Shape& shape) {
    const auto code = std::make_shared<StepCode>(std::move(fn), shape);
    for (Transform::Port& port : code->outputs) port.shape = stateful_output(port.shape);
    StatefulOptions options{
        .key = state.key, .outputs = code->outputs, .handles_expiry = state.expiry_key != nullptr};
    for (const auto& [name, cell] : state.cells) options.cells.push_back(spec_of(name, cell));
    options.make_fn = [code, state, key = Keying(shape, state.key).schema] {
      return std::make_unique<UserHandlers>(code, state, key);
    };
    // So that a handler whose key has the wrong type is refused now.
    options.make_fn();
    return plan_stateful(shape, std::move(options));
  });
}

}  // namespace millrace::detail
