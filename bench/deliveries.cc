// deliveries.yaml in the SDK, with typed C++ in place of each SQL expression.

#include <cmath>

#include "millrace/millrace.h"

using namespace millrace;
using namespace std::chrono_literals;

namespace cricket {

struct Options {
  std::string input;
  std::string warehouse;
};

struct Ball {
  std::int64_t delivery_id = 0, match_id = 0, innings = 0, over = 0, ball = 0, runs_scored = 0;
  bool is_wicket = false;
  std::string bowler, batter;
  Timestamp event_ts;
};

struct Delivery {
  std::int64_t delivery_id = 0, match_id = 0, innings = 0, over = 0, ball = 0, runs_scored = 0;
  bool is_wicket = false;
  std::string bowler, batter;
  Timestamp event_ts;
  std::string phase;
  bool is_boundary = false;
};

struct Totals {
  std::int64_t match_id = 0, innings = 0, over = 0, balls = 0, total_runs = 0, wickets = 0;
};

struct Over {
  std::int64_t match_id = 0, innings = 0, over = 0, balls = 0, total_runs = 0, wickets = 0;
  double run_rate = 0;
};

const char* phase_of(std::int64_t over) {
  if (over <= 6) return "powerplay";
  return over <= 15 ? "middle" : "death";
}

bool is_valid(const Ball& ball) {
  return ball.runs_scored >= 0 && ball.runs_scored <= 6 && !ball.bowler.empty() &&
         !ball.batter.empty();
}

Delivery enrich(const Ball& ball) {
  const auto& [id, match, innings, over, number, runs, wicket, bowler, batter, time] = ball;
  return {id,     match,  innings, over, number,         runs,
          wicket, bowler, batter,  time, phase_of(over), runs >= 4};
}

Over add_run_rate(const Totals& totals) {
  const auto& [match, innings, over, balls, runs, wickets] = totals;
  const double rate = std::round(static_cast<double>(runs * 600) / static_cast<double>(balls));
  return {match, innings, over, balls, runs, wickets, rate / 100};
}

void build(Pipeline& pipeline, const Options& options) {
  const TimeField time{.field = &Ball::event_ts, .max_delay = 2min};
  const auto deliveries = pipeline | ReadFromJson<Ball>{options.input, time} |
                          Validate(is_valid, "invalid runs or names") | Map(enrich) |
                          Deduplicate{&Delivery::delivery_id};
  deliveries | WriteToDuckDB{.path = options.warehouse, .table = "deliveries"};

  deliveries | WindowInto{fixed_windows(3min)} |
      Combine<Totals>{.group_by = {&Delivery::match_id, &Delivery::innings, &Delivery::over},
                      .combine = {{&Totals::balls, agg::count()},
                                  {&Totals::total_runs, agg::sum(&Delivery::runs_scored)},
                                  {&Totals::wickets, agg::sum(&Delivery::is_wicket)}}} |
      Map(add_run_rate) | ExtractWindowingInfo{{{"window_start", "window_start"}}} |
      WriteToDuckDB{.path = options.warehouse, .table = "overs"};

  pipeline.dead_letters() | WriteToDuckDB{.path = options.warehouse, .table = "dead_letters"};
}

}  // namespace cricket

int main(int argc, char** argv) { return run(argc, argv, cricket::build); }
