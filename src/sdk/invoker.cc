#include "sdk/invoker.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include <arrow/type.h>

#include "sdk/guarded.h"
#include "sdk/side_table.h"

namespace millrace::detail {
namespace {

constexpr std::size_t kRowsPerBatch = 16384;

void stamp(Batch& batch, const Shape& shape, const std::vector<Moment>& moments) {
  const auto each = [&](auto member) {
    return share(std::vector(std::from_range, moments | std::views::transform(member)));
  };
  if (shape.has_event_time) batch.event_times = each(&Moment::event_time);
  if (shape.can_be_late) batch.watermarks = each(&Moment::watermark);
  if (!shape.grouped) return;
  batch.windows = each(&Moment::window);
  if (!batch.panes) batch.panes = share(std::vector<Pane>(moments.size()));
}

/// User code may fail, or make other rows, on any version.
Shape made_shape(const Shape& input, const Type& type) {
  Shape shape = input.with_schema(schema_of(type));
  shape.loses_versions = true;
  if (input.pane_fields.empty()) return shape;
  shape.pane_fields = shape.schema->field_names();
  // A lone value, such as a line of text, may well spell out its pane.
  std::erase_if(shape.pane_fields, [&](const std::string& field) {
    return field != "element" && !input.is_pane_field(field);
  });
  return shape;
}

}  // namespace

StepCode::StepCode(UserFn user_fn, Shape input_shape)
    : fn(std::move(user_fn)), input(std::move(input_shape)), reader(*fn.input, *input.schema) {
  for (const Type* type : fn.outputs) {
    outputs.push_back({port_name(outputs.size()), made_shape(input, *type)});
  }
}

Invoker::Invoker(std::shared_ptr<const StepCode> code, Moments moments)
    : code_(std::move(code)),
      owns_moments_(moments == Moments::own),
      run_(code_->fn.run),
      elements_(code_->reader),
      assigner_(code_->input.windowing) {
  for (const Type* type : code_->fn.outputs) ports_.push_back({Gathered(*type)});
  for (Port& port : ports_) outlets_.push_back(&port.objects);
  call_.context = this;
  call_.outlets = outlets_.data();
}

void Invoker::begin(const Batch* batch, Output& out) {
  batch_ = batch;
  out_ = &out;
  side_rows_.clear();
  if (batch == nullptr) return;
  rows_ = batch->rows();
  elements_.start(RowEncoder(*batch->columns), rows_);
}

std::optional<Rejection> Invoker::on_element(std::size_t index, KeyState* state) {
  row_ = rows_[index];
  call_.handler = Handler::element;
  call_.subject = elements_.at(index);
  call_.state = state;
  if (call_.subject == nullptr) return Rejection{row_, Failure::invalid, *elements_.misfit(index)};
  return invoke();
}

std::optional<Rejection> Invoker::on_key(Handler handler, const void* key, KeyState& state) {
  call_.handler = handler;
  call_.subject = key;
  call_.state = &state;
  return invoke();
}

std::optional<Rejection> Invoker::invoke() {
  if (auto thrown = guarded([this] { run_(call_); })) call_.failure = std::move(thrown);
  if (call_.failure) [[unlikely]] {
    for (Port& port : ports_) port.objects.truncate(port.rows.size());
    const Failure kind = std::exchange(call_.invalid, false) ? Failure::invalid : Failure::error;
    return Rejection{row_, kind, *std::exchange(call_.failure, std::nullopt)};
  }
  bool is_full = false;
  for (Port& port : ports_) {
    while (port.rows.size() < port.objects.size()) {
      port.rows.push_back(row_);
      if (owns_moments_) port.moments.push_back(moment);
    }
    is_full |= port.rows.size() >= kRowsPerBatch;
  }
  if (is_full) flush();
  return std::nullopt;
}

void Invoker::flush() {
  for (const auto [number, port] : std::views::enumerate(ports_)) {
    if (port.rows.empty()) continue;
    const Shape& shape = code_->outputs[number].shape;
    Batch batch = batch_ != nullptr ? batch_->project({}).take(port.rows) : Batch{};
    batch.columns = port.objects.take(shape.schema);
    if (owns_moments_) stamp(batch, shape, port.moments);
    port.rows.clear();
    port.moments.clear();
    out_->emit(std::move(batch), static_cast<int>(number));
  }
}

Timestamp Invoker::event_time() const {
  return owns_moments_ ? moment.event_time : batch_->event_time(row_);
}

Window Invoker::window() const {
  if (owns_moments_) return moment.window;
  if (batch_->windows) return (*batch_->windows)[row_];
  const Windowing::Kind kind = code_->input.windowing.kind;
  if (kind == Windowing::Kind::sliding || kind == Windowing::Kind::sessions) {
    throw std::logic_error("an element has no one sliding or session window until it is grouped");
  }
  return assigner_.latest(event_time());
}

Pane Invoker::pane() const {
  return batch_ != nullptr && batch_->panes ? (*batch_->panes)[row_] : Pane{};
}

const SideRows& Invoker::rows_of(SideTable& table) const {
  for (const auto& [source, rows] : side_rows_) {
    if (source == &table) return *rows;
  }
  return *side_rows_.emplace_back(&table, table.rows(now())).second;
}

}  // namespace millrace::detail
