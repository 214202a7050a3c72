#include "engine/flow.h"

#include <algorithm>

namespace millrace {

Flow::Flow(std::vector<Stage> stages) : stages_(std::move(stages)) {
  for (const Stage& stage : stages_) finished_.emplace_back(stage.parts, 0);
}

void Flow::admit(Round round) {
  flights_.push_back({std::make_unique<Round>(std::move(round)), admitted_++});
  enter(flights_.back(), 0);
}

void Flow::enter(Flight& flight, std::size_t stage) {
  flight.stage = stage;
  flight.unfinished = stage < stages_.size() ? stages_[stage].parts : 0;
  flight.started.assign(flight.unfinished, false);
}

std::optional<Flow::Work> Flow::take(const Pick& pick) {
  std::vector<std::pair<Flight*, int>> ready;
  bool behind_checkpoint = false;
  for (Flight& flight : flights_) {
    for (int part = 0; part < std::ssize(flight.started); ++part) {
      const Stage& stage = stages_[flight.stage];
      const bool out_of_turn = stage.ordered && finished_[flight.stage][part] != flight.number;
      if (!flight.started[part] && !out_of_turn && !(stage.stateful && behind_checkpoint)) {
        ready.emplace_back(&flight, part);
      }
    }
    behind_checkpoint |= flight.round->purpose == Round::Purpose::checkpoint;
  }
  if (ready.empty()) return std::nullopt;
  const auto [flight, part] = ready[pick(ready.size())];
  flight->started[part] = true;
  return Work{&stages_[flight->stage], flight->round.get(), part};
}

void Flow::finish(const Work& work) {
  Flight& flight = *std::ranges::find(flights_, work.round,
                                      [](const Flight& other) { return other.round.get(); });
  ++finished_[flight.stage][work.part];
  if (--flight.unfinished == 0) enter(flight, flight.stage + 1);
}

std::unique_ptr<Round> Flow::retire() {
  if (flights_.empty() || flights_.front().stage < stages_.size()) return nullptr;
  auto round = std::move(flights_.front().round);
  flights_.pop_front();
  return round;
}

}  // namespace millrace
