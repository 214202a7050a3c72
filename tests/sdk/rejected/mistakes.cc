// Each line that ends in a comment must give one error, which holds the comment's words.

#include <map>

#include "millrace/millrace.h"

using namespace millrace;

struct Sale {
  std::string shop;
};
struct Indexed {
  std::map<int, int> counts;
};
struct Forgetful {
  struct State {
    EventTimer timer;
  };
  void process(const Sale&, State&) {}
};
struct Plain {
  struct State {
    int count;
  };
  void process(const Sale&, State&) {}
};

void mistakes(Pipeline& pipeline, PCollection<Sale> sales, PCollection<Row> rows) {
  sales | Map([](int n) { return n; }) | Print{};  // cannot take this collection's elements
  sales | Map([](const Sale&) { return Indexed{}; }) | Print{};  // cannot store this type
  sales | Map([](const Sale&) {});                               // must return a value
  sales | Filter([](const Sale& sale) { return sale.shop; });    // must return a bool
  sales | FlatMap([](const Sale&) { return 1; });                // must return a container
  sales | [](const Sale& sale) { return sale; };                 // needs Map
  sales | GroupByKey{};                                          // take KV elements
  sales | ParDo([](const Indexed&, Emitter<int>&) {});           // first parameter
  sales | ParDo([](const Sale&, int) {});                        // may take only
  sales | ParDo([](const Sale&) { return 1; });                  // use Map
  sales | Stateful(&Sale::shop, Forgetful{});                    // needs on_timer()
  sales | Stateful(&Sale::shop, Plain{});                        // Each member of State
  sales | CombineGlobally(Sum<int>{});                           // Input is another type
  rows | Map([](const Sale& sale) { return sale; });             // as<T>()
  pipeline | Print{};                                            // begins with a source
}
