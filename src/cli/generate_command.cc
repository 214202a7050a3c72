#include "cli/generate_command.h"

#include <algorithm>
#include <array>
#include <limits>
#include <random>

#include "cli/print.h"
#include "data/json_text.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kTowns = std::to_array<std::string_view>(
    {"Ashford", "Brindle", "Corwen", "Dunmore", "Elsdon", "Farleigh", "Glenrock", "Harwood"});
constexpr auto kSurnames =
    std::to_array<std::string_view>({"Rao", "Clarke", "Perera", "Khan", "Naidoo", "Walsh", "Iqbal",
                                     "Joseph", "Singh", "Baptiste", "Moyo", "Taylor", "Das"});
constexpr auto kRuns = std::to_array({0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 6});

constexpr int kPlayers = 11;
constexpr int kBowlers = 5;
constexpr int kBallsInOver = 6;
constexpr int kBallsInInnings = 20 * kBallsInOver;
constexpr int kImpossibleRuns = 9;
constexpr Timestamp kFirstBall = std::chrono::sys_days(2026y / 3 / 20) + 14h;
/// So that an over is exactly one window of three minutes.
constexpr Duration kBetweenBalls = 30s;
constexpr Duration kLongestDelay = 90s;

/// How many of each there are in every innings.
struct Faults {
  std::int64_t invalid;
  std::int64_t duplicates;
  std::int64_t malformed;
};

/// The home and the away team. Every team meets every other in turn.
std::array<std::int64_t, 2> teams_of(std::int64_t match) {
  const std::int64_t teams = std::ssize(kTowns);
  return {match % teams, (match + 1 + match / teams % (teams - 1)) % teams};
}

/// No two teams share an initial, so no two players share a name.
std::string player(std::int64_t team, int position) {
  return message("{} {}", kTowns[team].substr(0, 1),
                 kSurnames[(3 * team + position) % kSurnames.size()]);
}

Timestamp start_of(std::int64_t match) { return kFirstBall + match * 24h; }

class Season {
 public:
  Season(std::uint64_t seed, Faults faults) : random_(seed), faults_(faults) {}

  /// One innings as JSON Lines, in the order in which the messages arrive.
  std::string innings(std::int64_t number) {
    std::vector<Message> messages;
    int wickets = 0;
    for (int ball = 0; ball < kBallsInInnings; ++ball) {
      const int runs = kRuns[below(kRuns.size())];
      const bool is_wicket = runs == 0 && wickets < kPlayers - 2 && below(7) == 0;
      messages.push_back(delivery(number, ball, runs, is_wicket, wickets + ball % 2));
      wickets += is_wicket ? 1 : 0;
    }
    for (int n = 0; n < faults_.invalid; ++n) {
      messages.push_back(delivery(number, below(kBallsInInnings), kImpossibleRuns, false, 0));
    }
    for (int n = 0; n < faults_.duplicates + faults_.malformed; ++n) {
      Message copy = messages[below(kBallsInInnings)];
      if (n < faults_.malformed) copy.text.resize(copy.text.size() / 2);
      messages.push_back(std::move(copy));
    }

    for (Message& each : messages) each.arrival += Duration(below(kLongestDelay.count()));
    std::ranges::stable_sort(messages, {}, &Message::arrival);
    std::string lines;
    for (const Message& each : messages) lines.append(each.text).append("\n");
    return lines;
  }

 private:
  struct Message {
    Timestamp arrival;
    std::string text;
  };

  // Not a standard distribution, whose numbers differ between libraries.
  int below(std::uint64_t bound) { return static_cast<int>(random_() % bound); }

  Message delivery(std::int64_t innings, int ball, int runs, bool is_wicket, int batter) {
    const std::int64_t match = innings / 2;
    const std::int64_t half = innings % 2;
    const std::array teams = teams_of(match);
    const int over = ball / kBallsInOver;
    const Timestamp time = start_of(match) + half * 90min + ball * kBetweenBalls;
    return {time, message(R"({"delivery_id":{},"match_id":{},"innings":{},"over":{},"ball":{},)"
                          R"("runs_scored":{},"is_wicket":{},"bowler":"{}","batter":"{}",)"
                          R"("event_ts":"{}"})",
                          ++last_id_, match + 1, half + 1, over + 1, ball % kBallsInOver + 1, runs,
                          is_wicket ? "true" : "false",
                          player(teams[1 - half], kPlayers - 1 - over % kBowlers),
                          player(teams[half], batter), format_timestamp(time))};
  }

  std::mt19937_64 random_;
  Faults faults_;
  std::int64_t last_id_ = 0;
};

void print_matches(std::int64_t innings) {
  print("match_id,date,venue,home,away\n");
  for (std::int64_t match = 0; 2 * match < innings; ++match) {
    const auto [home, away] = teams_of(match);
    const std::string start = format_timestamp(start_of(match));
    print(message("{},{},{} Oval,{},{}\n", match + 1, start.substr(0, start.find('T')),
                  kTowns[home], kTowns[home], kTowns[away]));
  }
}

Exit generate(const Arguments& arguments) {
  const std::int64_t innings = arguments.integer("--innings", 1, 1'000'000).value_or(1);
  if (arguments.choice("KIND") == "matches") {
    print_matches(innings);
    return Exit::done;
  }
  const auto count = [&](const char* flag) { return arguments.integer(flag, 0, 1000); };
  Season season(
      arguments.integer("--seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(1),
      {.invalid = count("--invalid").value_or(5),
       .duplicates = count("--duplicates").value_or(0),
       .malformed = count("--malformed").value_or(0)});
  for (std::int64_t number = 0; number < innings; ++number) print(season.innings(number));
  return Exit::done;
}

}  // namespace

Command generate_command() {
  return {"generate",
          "Print made-up cricket events to try a pipeline on",
          {with_choices({"KIND", "", "deliveries (JSON Lines), or matches (CSV)",
                         Parameter::Count::required},
                        {"deliveries", "matches"}),
           {"--innings", "N", "Innings of 120 deliveries, two to a match (default: 1)"},
           {"--invalid", "N", "Extra deliveries of nine runs in each innings (default: 5)"},
           {"--duplicates", "N", "Deliveries sent again in each innings (default: 0)"},
           {"--malformed", "N", "Extra lines cut short in each innings (default: 0)"},
           {"--seed", "N", "The same seed gives the same events (default: 1)"}},
          generate};
}

}  // namespace millrace
