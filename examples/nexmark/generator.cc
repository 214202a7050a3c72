// Writes Nexmark's events as JSON Lines, by Beam's default configuration.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <format>
#include <fstream>
#include <future>
#include <iostream>
#include <iterator>
#include <optional>
#include <random>
#include <string>
#include <string_view>

namespace {

// Each part is the work of one generator, with its own people and auctions.
constexpr int kGenerators = 2;
constexpr std::int64_t kEventsPerMs = 10 / kGenerators;
constexpr std::int64_t kStartMs = 1'436'918'400'000;

// A cycle is one person, three auctions and 46 bids.
constexpr std::int64_t kCycle = 50;
constexpr std::int64_t kAuctionsPerCycle = 3;

constexpr std::int64_t kActivePeople = 1000;
constexpr std::int64_t kOpenAuctions = 100;
constexpr std::int64_t kMeanAuctionMs = kOpenAuctions * kCycle / kAuctionsPerCycle / kEventsPerMs;
// An event may name a person or an auction that is this far in the future.
constexpr std::int64_t kLead = 10;
// Of this many people or auctions in a row, one is hot.
constexpr std::int64_t kHotEvery = 100;

constexpr std::array kStates{"AZ", "CA", "ID", "OR", "WA", "WY"};
constexpr std::array kCities{"Tucson", "Sacramento", "Santa Barbara", "Nampa",  "Eugene",
                             "Salem",  "Spokane",    "Olympia",       "Casper", "Laramie"};
constexpr std::array kGivenNames{"Asha", "Bruno", "Chen", "Dora", "Emeka",  "Farid",
                                 "Gwen", "Hana",  "Ivan", "Jo",   "Kirsten"};
constexpr std::array kSurnames{"Alvarez", "Berg",  "Costa",  "Dubois", "Eze",
                               "Fischer", "Gupta", "Haddad", "Ito"};

class Generator {
 public:
  Generator(std::int64_t first_id, std::uint64_t seed) : first_id_(first_id), random_(seed) {}

  void write(std::int64_t number, std::string& out) {
    const std::int64_t place = number % kCycle;
    now_ms_ = kStartMs + number / kEventsPerMs;
    last_person_ = number / kCycle;
    last_auction_ = last_person_ * kAuctionsPerCycle + std::min(place, kAuctionsPerCycle) - 1;
    std::format_to(std::back_inserter(out), R"({{"date_time":{},)", now_ms_);
    if (place == 0) {
      write_person(out);
    } else if (place <= kAuctionsPerCycle) {
      write_auction(out);
    } else {
      write_bid(out);
    }
    out += "}}\n";
  }

 private:
  void write_person(std::string& out) {
    const std::string given = one_of(kGivenNames);
    const std::string name = given + ' ' + one_of(kSurnames);
    std::string email = words(7) + '@';
    email += words(5) + ".com";
    std::string card = std::format("{:04}", below(10'000));
    for (int group = 1; group < 4; ++group) card += std::format(" {:04}", below(10'000));
    const std::string city = one_of(kCities);
    const std::string state = one_of(kStates);
    out += std::format(R"("person":{{"id":{},"name":"{}","email_address":"{}","credit_card":"{}",)"
                       R"("city":"{}","state":"{}")",
                       first_id_ + last_person_, name, email, card, city, state);
    pad(200 - 8 - std::ssize(name + email + card + city + state), out);
  }

  void write_auction(std::string& out) {
    const std::int64_t seller = below(4) > 0 ? hot(last_person_) : active_person();
    const std::int64_t category = 10 + below(5);
    const std::int64_t initial_bid = price();
    const std::int64_t reserve = initial_bid + price();
    const std::int64_t expires = now_ms_ + 1 + below(2 * kMeanAuctionMs);
    const std::string item = words(20);
    const std::string description = words(100);
    out += std::format(R"("auction":{{"id":{},"item_name":"{}","description":"{}",)"
                       R"("initial_bid":{},"reserve":{},"expires":{},"seller":{},"category":{})",
                       first_id_ + last_auction_, item, description, initial_bid, reserve, expires,
                       first_id_ + seller, category);
    pad(500 - 48 - std::ssize(item) - std::ssize(description), out);
  }

  void write_bid(std::string& out) {
    const std::int64_t auction = below(2) > 0 ? hot(last_auction_) : open_auction();
    // The next person, so that hot bidders are not the hot sellers.
    const std::int64_t bidder = below(4) > 0 ? hot(last_person_) + 1 : active_person();
    std::format_to(std::back_inserter(out), R"("bid":{{"auction":{},"bidder":{},"price":{})",
                   first_id_ + auction, first_id_ + bidder, price());
    pad(100 - 32, out);
  }

  /// Adds the field that brings a record to its kind's mean size, give or take a fifth.
  void pad(std::int64_t missing, std::string& out) {
    const std::int64_t spread = (missing + 2) / 5;
    out += R"(,"extra":")";
    add_letters(missing - spread + below(2 * spread), out);
    out += '"';
  }

  static std::int64_t hot(std::int64_t last) { return last / kHotEvery * kHotEvery; }

  std::int64_t active_person() {
    return recent(std::max<std::int64_t>(last_person_ + 1 - kActivePeople, 0), last_person_);
  }

  std::int64_t open_auction() {
    return recent(std::max<std::int64_t>(last_auction_ - kOpenAuctions, 0), last_auction_);
  }

  std::int64_t recent(std::int64_t first, std::int64_t last) {
    return first + below(last + 1 - first + kLead);
  }

  /// In cents, from one dollar to a million, evenly by its logarithm.
  std::int64_t price() {
    return std::llround(100 * std::pow(1e6, std::generate_canonical<double, 53>(random_)));
  }

  std::string words(std::int64_t limit) {
    std::string text;
    add_letters(3 + below(limit - 3), text);
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
      if (below(13) == 0) text[at] = ' ';
    }
    return text;
  }

  void add_letters(std::int64_t count, std::string& out) {
    constexpr std::int64_t kLettersPerDraw = 12;
    std::uint64_t draw = 0;
    for (std::int64_t made = 0; made < count; ++made, draw /= 26) {
      if (made % kLettersPerDraw == 0) draw = random_();
      out += static_cast<char>('a' + draw % 26);
    }
  }

  std::string one_of(const auto& choices) { return choices[below(std::ssize(choices))]; }

  std::int64_t below(std::int64_t limit) {
    return std::uniform_int_distribution<std::int64_t>(0, limit - 1)(random_);
  }

  std::int64_t first_id_;
  std::mt19937_64 random_;
  std::int64_t now_ms_ = 0;
  std::int64_t last_person_ = 0;
  std::int64_t last_auction_ = 0;
};

void write_part(const std::filesystem::path& folder, int part, std::int64_t events,
                std::int64_t seed) {
  constexpr std::size_t kBlock = 1 << 20;
  Generator generator(1000 + part * (events + kLead), seed * kGenerators + part);
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(folder / std::format("part-{}.jsonl", part));
  std::string block;
  const std::int64_t share = (events + part) / kGenerators;
  for (std::int64_t number = 0; number < share; ++number) {
    generator.write(number, block);
    if (block.size() >= kBlock) {
      file << block;
      block.clear();
    }
  }
  file << block;
  file.close();
}

std::optional<std::int64_t> count_in(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < 0) return std::nullopt;
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto events = count_in(argc > 2 ? argv[2] : "");
  const auto seed = count_in(argc > 3 ? argv[3] : "1");
  if (!events || !seed || argc > 4) {
    std::cerr << "usage: example-nexmark-events FOLDER EVENTS [SEED]\n";
    return 2;
  }
  std::filesystem::create_directories(argv[1]);
  std::array<std::future<void>, kGenerators> parts;
  for (int part = 0; part < kGenerators; ++part) {
    parts[part] = std::async(std::launch::async, write_part, argv[1], part, *events, *seed);
  }
  for (auto& part : parts) part.get();
} catch (const std::exception& error) {
  std::cerr << "error: cannot write the events in " << argv[1] << ": " << error.what() << '\n';
  return 1;
}
