#include <algorithm>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bitmap_generate.h>
#include <simdjson.h>

#include "base/text.h"
#include "data/json_text.h"
#include "host/status.h"
#include "millrace/errors.h"
#include "sdk/objects.h"

namespace millrace::detail {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using DataPtr = std::shared_ptr<arrow::ArrayData>;

/// The values of one column: each lies `offset` into its object. A null pointer stands for NULL.
struct Values {
  std::span<const char* const> objects;
  std::size_t offset = 0;
  /// Null if no pointer is. A struct's fields share it.
  BufferPtr validity;

  std::int64_t size() const { return std::ssize(objects); }
};

std::vector<const char*> addresses(const Type& type, const void* first, std::size_t count) {
  std::vector<const char*> objects(count);
  for (std::size_t i = 0; i < count; ++i) {
    objects[i] = static_cast<const char*>(first) + i * type.size;
  }
  return objects;
}

BufferPtr bitmap(const Values& values, const auto& is_set) {
  BufferPtr bits = must(arrow::AllocateEmptyBitmap(values.size()));
  arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, values.size(),
                                        [&, next = values.objects.begin()]() mutable {
                                          const char* const object = *next++;
                                          return object != nullptr && is_set(object);
                                        });
  return bits;
}

template <class From, class To>
BufferPtr fixed_width(const Values& values) {
  BufferPtr buffer = must(arrow::AllocateBuffer(values.size() * sizeof(To)));
  for (To* next = buffer->mutable_data_as<To>(); const char* object : values.objects) {
    From value{};
    if (object != nullptr) std::memcpy(&value, object + values.offset, sizeof value);
    *next++ = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): an int8_t is a number
  }
  return buffer;
}

template <class... Widths>
BufferPtr integers(const Values& values, std::size_t width) {
  BufferPtr buffer;
  ((sizeof(Widths) == width ? void(buffer = fixed_width<Widths, std::int64_t>(values)) : void()),
   ...);
  return buffer;
}

BufferPtr fixed_width(const Type& type, const Values& values) {
  switch (type.form) {
    case Form::boolean: return bitmap(values, [&](const char* at) { return at[values.offset]; });
    case Form::signed_integer:
      return integers<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(values, type.size);
    case Form::unsigned_integer:
      return integers<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(values, type.size);
    case Form::real:
      return type.size == sizeof(float) ? fixed_width<float, double>(values)
                                        : fixed_width<double, double>(values);
    case Form::date: return fixed_width<Date::rep, std::int32_t>(values);
    default: return fixed_width<Timestamp::rep, std::int64_t>(values);
  }
}

/// Where each text or list begins, and where the last one ends.
BufferPtr bounds(const Values& values, const auto& size_of) {
  BufferPtr buffer = must(arrow::AllocateBuffer((values.size() + 1) * sizeof(std::int32_t)));
  auto* next = buffer->mutable_data_as<std::int32_t>();
  std::size_t total = *next++ = 0;
  for (const char* object : values.objects) {
    if (object != nullptr) total += size_of(object + values.offset);
    *next++ = static_cast<std::int32_t>(total);
  }
  if (!std::in_range<std::int32_t>(total)) {
    throw JobError("one batch has over 2 GiB in one field. Emit smaller elements.");
  }
  return buffer;
}

void add_texts(const Values& values, arrow::ArrayData& data) {
  const auto text_at = [](const char* at) -> std::string_view {
    return *reinterpret_cast<const std::string*>(at);
  };
  const BufferPtr ends = bounds(values, [&](const char* at) { return text_at(at).size(); });
  const BufferPtr bytes = must(arrow::AllocateBuffer(ends->data_as<std::int32_t>()[values.size()]));
  for (char* next = bytes->mutable_data_as<char>(); const char* object : values.objects) {
    if (object != nullptr) next = std::ranges::copy(text_at(object + values.offset), next).out;
  }
  data.buffers.append_range(std::array{ends, bytes});
}

DataPtr write(const Type& type, const TypePtr& column, const Values& values) {
  std::vector<const char*> items;
  if (type.form == Form::optional) {
    items.reserve(values.size());
    for (const char* object : values.objects) {
      const void* item = object == nullptr ? nullptr : type.items(object + values.offset).first;
      items.push_back(static_cast<const char*>(item));
    }
    Values present{items};
    if (std::ranges::contains(items, nullptr)) {
      present.validity = bitmap(present, [](auto) { return true; });
    }
    return write(*type.item, column, present);
  }
  DataPtr data = arrow::ArrayData::Make(column, values.size(), {values.validity});
  if (type.form == Form::record) {
    for (int i = 0; const Type::Field& field : type.fields) {
      data->child_data.push_back(
          write(*field.type, column->field(i++)->type(),
                {values.objects, values.offset + field.offset, values.validity}));
    }
  } else if (type.form == Form::list) {
    data->buffers.push_back(bounds(values, [&](const char* list) {
      const auto [first, count] = type.items(list);
      for (std::size_t i = 0; i < count; ++i) {
        items.push_back(static_cast<const char*>(first) + i * type.item->size);
      }
      return count;
    }));
    data->child_data.push_back(write(*type.item, column->field(0)->type(), {items}));
  } else if (type.form == Form::text || type.form == Form::bytes) {
    add_texts(values, *data);
  } else {
    data->buffers.push_back(fixed_width(type, values));
  }
  return data;
}

std::shared_ptr<arrow::Field> field_of(std::string_view name, const Type& type, Required required) {
  const bool may_be_missing = type.form == Form::optional || type.form == Form::list;
  return arrow::field(std::string(name), column_type_of(type, required),
                      may_be_missing || required == Required::no);
}

}  // namespace

void Objects::reserve(std::size_t count) {
  if (count <= capacity_) return;
  count = std::max(count, 2 * capacity_);
  decltype(first_) larger(type_->make_array(count), type_->destroy_array);
  type_->move_array(first_.get(), larger.get(), capacity_);
  first_ = std::move(larger);
  capacity_ = count;
}

TypePtr column_type_of(const Type& type, Required required) {
  switch (type.form) {
    case Form::boolean: return arrow::boolean();
    case Form::signed_integer:
    case Form::unsigned_integer: return arrow::int64();
    case Form::real: return arrow::float64();
    case Form::text: return arrow::utf8();
    case Form::bytes: return arrow::binary();
    case Form::date: return arrow::date32();
    case Form::timestamp: return timestamp_type();
    case Form::optional: return column_type_of(*type.item, required);
    case Form::list: return arrow::list(column_type_of(*type.item, required));
    case Form::record: return arrow::struct_(schema_of(type, required)->fields());
    case Form::unsupported: break;
  }
  std::unreachable();
}

SchemaPtr schema_of(const Type& type, Required required) {
  if (type.form != Form::record) return arrow::schema({field_of("element", type, required)});
  arrow::FieldVector fields;
  for (const Type::Field& field : type.fields) {
    fields.push_back(field_of(field.name, *field.type, required));
  }
  return arrow::schema(std::move(fields));
}

ArrayPtr to_column(const Type& type, const void* first, std::size_t count) {
  return arrow::MakeArray(write(type, column_type_of(type), {addresses(type, first, count)}));
}

ColumnsPtr to_columns(const Type& type, const SchemaPtr& schema, const void* first,
                      std::size_t count) {
  const DataPtr data = to_column(type, first, count)->data();
  return arrow::RecordBatch::Make(schema, data->length,
                                  type.form == Form::record ? data->child_data : std::vector{data});
}

std::string layout_of(const Type& type) {
  switch (type.form) {
    case Form::signed_integer: return message("int{}", 8 * type.size);
    case Form::unsigned_integer: return message("uint{}", 8 * type.size);
    case Form::real: return message("float{}", 8 * type.size);
    case Form::optional: return message("optional<{}>", layout_of(*type.item));
    case Form::list: return message("vector<{}>", layout_of(*type.item));
    case Form::record: {
      std::vector<std::string> fields;
      fields.reserve(type.fields.size());
      for (const Type::Field& field : type.fields) {
        fields.push_back(message("{} {}", field.name, layout_of(*field.type)));
      }
      return "{" + join(fields) + "}";
    }
    default: return to_lower(type_name(*column_type_of(type)));
  }
}

std::string to_json(const Type& type, const void* object) {
  std::string json;
  write_json_value(*to_column(type, object, 1), 0, json);
  return json;
}

void check_text(std::string_view text) {
  unsigned char bits = 0;
  for (const char letter : text) bits |= letter;
  if (bits >= 0x80 && !simdjson::validate_utf8(text.data(), text.size())) {
    throw std::range_error("a std::string is not UTF-8. Use millrace::Bytes for other bytes");
  }
}

void check_integer(std::uint64_t value) {
  if (!std::in_range<std::int64_t>(value)) {
    throw std::range_error(message("{} is too large for INT64", value));
  }
}

void check_time(std::chrono::sys_days day) {
  using std::chrono::year;
  if (day < Date(year(1) / 1 / 1) || day > Date(year(9999) / 12 / 31)) {
    throw std::range_error("a time is outside the years 1 to 9999");
  }
}

}  // namespace millrace::detail
