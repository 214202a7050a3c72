// A stream of its own source, through a clock timer that always sets itself again, to its own
// sink and to a window that never fills.

#include <filesystem>
#include <fstream>

#include "millrace/millrace.h"

using namespace millrace;
using namespace std::chrono_literals;

struct Beat {
  std::int64_t number = 0;
  int bar = 0;
  Timestamp time;
};

struct Beats {
  using Element = Beat;
  using Position = std::int64_t;
  static constexpr bool kBounded = false;

  std::int64_t count = 0;

  Supply read(Position& next, Emitter<Beat>& out) const {
    for (const auto end = std::min(count, next + 500); next < end; ++next) {
      out.emit({next, static_cast<int>(next % 4), Timestamp(1us * next)});
    }
    return next < count ? Supply::more : Supply::caught_up;
  }
};

struct Tick {
  struct State {
    ProcessingTimer timer;
    MapState<std::string, std::int64_t> last;
    SetState<int> bars;
  };

  static void process(const Beat& beat, State& state, Emitter<Beat>& out) {
    state.timer.set_after(10ms);
    state.last.put("number", beat.number);
    state.bars.add(beat.bar);
    out.emit(beat);
  }
  static void on_timer(int, State& state, Context& context) {
    context.count("ticks");
    state.timer.set_after(10ms);
  }
};

void save(const Delivery& delivery, std::span<const Beat> beats) {
  if (std::filesystem::exists("down")) throw Unavailable("the archive is down");
  {
    std::ofstream file("unfinished");
    for (const Beat& beat : beats) file << beat.number << '\n';
  }
  std::filesystem::rename("unfinished", delivery.id() + ".beats");
}

struct Options {
  std::int64_t beats = 3;
};

int main(int argc, char** argv) {
  return run(argc, argv, [](Pipeline& pipeline, const Options& options) {
    const auto beats = pipeline | ReadFrom(Beats{options.beats}, {.field = &Beat::time}) |
                       "Tick" >> Stateful(&Beat::bar, Tick{});
    beats | WriteTo(save);
    beats | WindowInto{fixed_windows(1h).triggered_by(repeatedly(after_count(100)))} |
        Combine{.combine = {{"beats", agg::count()}}} |
        ExtractWindowingInfo{{{"hour", "window_start"}}} |
        WriteToDuckDB{.path = "warehouse.duckdb", .table = "hours", .key = "hour"};
  });
}
