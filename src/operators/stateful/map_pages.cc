#include "operators/stateful/map_pages.h"

#include <bit>
#include <ranges>
#include <utility>

namespace millrace {
namespace {

constexpr std::size_t kMostRootBytes = 256;
constexpr std::size_t kPairsPerPage = 8;

struct Pair {
  std::string_view key;
  std::string_view value;
  /// Both, as they are stored.
  std::string_view bytes;
};

Pair read_pair(ByteReader& in) {
  const char* start = in.rest().data();
  const std::string_view key = in.text();
  const std::string_view value = in.text();
  return {key, value, {start, in.rest().data()}};
}

std::optional<Pair> find_pair(std::string_view run, std::string_view key) {
  for (ByteReader in(run); !in.done();) {
    if (const Pair pair = read_pair(in); pair.key == key) return pair;
  }
  return std::nullopt;
}

bool erase_pair(std::string& run, std::string_view key) {
  const std::optional<Pair> pair = find_pair(run, key);
  if (pair) run.erase(pair->bytes.data() - run.data(), pair->bytes.size());
  return pair.has_value();
}

std::uint32_t page_of(std::string_view key, std::uint32_t pages) {
  const std::uint32_t span = std::bit_ceil(pages);
  const std::uint32_t page = hash_bytes(key) & (span - 1);
  return page < pages ? page : page - span / 2;
}

void store_size(Bag& root, std::size_t size) {
  root.tail.clear();
  ByteWriter(root.tail).varint(size);
}

}  // namespace

std::optional<std::string_view> MapPages::find(Map map, std::string_view key) {
  return find_pair(run_of(map, key), key).transform([](const Pair& pair) { return pair.value; });
}

bool MapPages::put(Map map, std::string_view key, std::string_view value) {
  std::string& run = edit_run_of(map, key);
  const bool is_new = !erase_pair(run, key);
  ByteWriter out(run);
  out.text(key);
  out.text(value);

  if (map.root.chunks > 0) {
    store_size(map.root, size(map.root) + is_new);
  } else if (run.size() > kMostRootBytes) {
    const std::size_t pairs = size(map.root);
    edit(locate(map, 0)) = run;
    map.root.chunks = 1;
    store_size(map.root, pairs);
  }
  while (map.root.chunks > 0 && size(map.root) > map.root.chunks * kPairsPerPage) {
    split_next_page(map);
  }
  return is_new;
}

bool MapPages::remove(Map map, std::string_view key) {
  if (!find(map, key)) return false;
  erase_pair(edit_run_of(map, key), key);
  if (map.root.chunks > 0) {
    store_size(map.root, size(map.root) - 1);
    if (size(map.root) == 0) clear(map);
  }
  return true;
}

void MapPages::clear(Map map) {
  for (std::uint32_t page = 0; page < map.root.chunks; ++page) edit(locate(map, page)).clear();
  map.root.chunks = 0;
  map.root.tail.clear();
}

void MapPages::read(Map map, const std::function<void(std::string_view)>& visit) {
  if (map.root.chunks == 0) visit(map.root.tail);
  for (std::uint32_t page = 0; page < map.root.chunks; ++page) visit(pages_.get(locate(map, page)));
}

std::size_t MapPages::size(const Bag& root) {
  ByteReader in(root.tail);
  if (root.chunks > 0) return in.varint();
  std::size_t pairs = 0;
  for (; !in.done(); ++pairs) read_pair(in);
  return pairs;
}

void MapPages::commit() {
  for (const Undo& undo : undo_) {
    if (pages_.has(undo.slot) && pages_.get(undo.slot).empty()) pages_.erase(undo.slot);
  }
  undo_.clear();
}

void MapPages::roll_back() {
  for (Undo& undo : undo_ | std::views::reverse) pages_.edit(undo.slot) = std::move(undo.page);
  commit();
}

Slot MapPages::locate(Map map, std::uint32_t page) {
  page_key_ = map.owner;
  ByteWriter(page_key_).varint(page);
  return pages_.locate(Key::of(page_key_));
}

std::string_view MapPages::run_of(Map map, std::string_view key) {
  if (map.root.chunks == 0) return map.root.tail;
  return pages_.get(locate(map, page_of(key, map.root.chunks)));
}

std::string& MapPages::edit_run_of(Map map, std::string_view key) {
  return map.root.chunks == 0 ? map.root.tail : edit(locate(map, page_of(key, map.root.chunks)));
}

std::string& MapPages::edit(Slot slot) {
  undo_.push_back({slot, pages_.get(slot)});
  return pages_.edit(slot);
}

void MapPages::split_next_page(Map map) {
  const std::uint32_t added = map.root.chunks++;
  std::string& staying = edit(locate(map, added - std::bit_floor(added)));
  std::string& moving = edit(locate(map, added));
  const std::string pairs = std::exchange(staying, {});
  for (ByteReader in(pairs); !in.done();) {
    const Pair pair = read_pair(in);
    (page_of(pair.key, map.root.chunks) == added ? moving : staying) += pair.bytes;
  }
}

}  // namespace millrace
