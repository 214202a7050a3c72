// Shop sessions of 30 shuffled events become one order each.

#include "checkout.h"
#include "millrace/millrace.h"
#include "sessions.h"

using namespace millrace;
using namespace std::chrono_literals;

namespace shop {

struct Options {
  std::optional<std::string> input;
  std::optional<std::string> warehouse;
  bool watch = false;
  std::int64_t num_events = 300;
};

PCollection<Event> read_events(const Pipeline& pipeline, const Options& options) {
  TimeField time{.field = &Event::ts, .unit = 1ms};
  if (!options.input) {
    if (options.watch) throw PipelineError("--watch needs an --input to watch.");
    if (options.num_events < 0) throw PipelineError("--num-events cannot be negative.");
    return pipeline | "Events" >> ReadFrom(MadeUpSessions{options.num_events}, time);
  }
  if (options.watch) time.max_delay = 2h;
  return pipeline | "Events" >> ReadFromJson<Event>{*options.input, time, options.watch};
}

void build(Pipeline& pipeline, const Options& options) {
  const auto [orders, incomplete] =
      read_events(pipeline, options) | "Checkout" >> Stateful(&Event::session_id, Checkout{});

  if (const auto& path = options.warehouse) {
    orders | "Orders" >> WriteToDuckDB{.path = *path, .table = "orders"};
    incomplete | "Incomplete" >> WriteToDuckDB{.path = *path, .table = "incomplete_sessions"};
    pipeline.dead_letters() | WriteToDuckDB{.path = *path, .table = "dead_letters"};
  } else {
    orders | "Orders" >> Print{};
    incomplete | "Incomplete" >> Print{.to_stderr = true};
    pipeline.dead_letters() | Print{.to_stderr = true};
  }
}

}  // namespace shop

int main(int argc, char** argv) {
  using shop::Options;
  const About about{
      .name = "orders",
      .summary = "Turns the shuffled events of shop sessions into orders.",
      .options = {
          {&Options::input, "The events, as JSON Lines. Without it, they are made up", "GLOB"},
          {&Options::warehouse, "The DuckDB file to write. Without it, orders are printed", "FILE"},
          {&Options::watch, "Follow new and growing input files"},
          {&Options::num_events, "How many events to make up", "N"}}};
  return run(argc, argv, about, shop::build);
}
