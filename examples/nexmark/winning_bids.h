#pragma once

// What q4 and q6 share: each auction that closes with a bid of at least its reserve is a sale.

#include "events.h"

namespace nexmark::sales {

struct Auction {
  std::int64_t id = 0;
  std::int64_t seller = 0;
  std::int64_t category = 0;
  std::int64_t reserve = 0;
  std::int64_t expires = 0;
};
struct Bid {
  std::int64_t auction = 0;
  std::int64_t price = 0;
};
struct Event {
  std::int64_t date_time = 0;
  std::optional<Auction> auction;
  std::optional<Bid> bid;
};
struct Offer {
  std::int64_t date_time = 0;
  std::int64_t price = 0;

  friend auto operator<=>(const Offer&, const Offer&) = default;
};
struct Sale {
  std::int64_t seller = 0;
  std::int64_t category = 0;
  std::int64_t date_time = 0;
  std::int64_t price = 0;
};
struct AuctionEvent {
  std::int64_t id = 0;
  /// Without one, this is a bid.
  std::optional<Auction> opened;
  Offer offer;
};

inline void key_by_auction(const Event& event, Emitter<AuctionEvent>& out) {
  if (event.auction) out.emit({.id = event.auction->id, .opened = event.auction});
  if (event.bid) out.emit({.id = event.bid->auction, .offer = {event.date_time, event.bid->price}});
}

struct Auctioneer {
  /// How long a bid waits for its auction to open: twice an auction's mean length.
  static constexpr auto kPatience = 668ms;

  struct State {
    ValueState<Auction> auction;
    ValueState<Offer> best;
    BagState<Offer> early;
    EventTimer close;
  };

  static void process(const AuctionEvent& event, State& state) {
    if (const auto& opened = event.opened) {
      state.auction.write(*opened);
      for (const Offer& offer : state.early.read()) consider(offer, *opened, state);
      state.early.clear();
      // The auction's last instant, which also dates the sale.
      state.close.set(at_ms(opened->expires) - 1us);
    } else if (const auto auction = state.auction.read()) {
      consider(event.offer, *auction, state);
    } else {
      state.early.add(event.offer);
      if (state.close.empty()) state.close.set_after(kPatience);
    }
  }

  static void on_timer(const std::int64_t&, State& state, Emitter<Sale>& out) {
    const auto auction = state.auction.read();
    const auto best = state.best.read();
    if (auction && best) {
      out.emit({auction->seller, auction->category, best->date_time, best->price});
    }
    state.auction.clear();
    state.best.clear();
    state.early.clear();
  }

  /// The highest price wins, and then the earliest.
  static void consider(const Offer& offer, const Auction& auction, State& state) {
    if (offer.date_time >= auction.expires || offer.price < auction.reserve) return;
    const auto best = state.best.read();
    if (!best || offer.price > best->price || (offer.price == best->price && offer < *best)) {
      state.best.write(offer);
    }
  }
};

inline PCollection<Sale> winning_bids(const Pipeline& pipeline, const std::string& input) {
  return read_events<Event>(pipeline, input) | ParDo(key_by_auction) |
         "WinningBids" >> Stateful(&AuctionEvent::id, Auctioneer{});
}

}  // namespace nexmark::sales
