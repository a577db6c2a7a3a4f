#include "support/wire_mutator.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "formats/byte_stream.h"

namespace tensorloom::fuzz {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr int kMaxDepth = 24;

// It holds a number, bytes or other fields.
struct Field {
  uint64_t number = 0;
  uint64_t type = kVarint;
  uint64_t value = 0;
  std::string bytes;
  std::vector<Field> fields;
};

bool IsName(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
}

// Unlike ByteReader's, failing is cheap: most bytes that are tried are no message.
std::optional<uint64_t> TakeVarint(std::string_view& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(in[0]);
    in.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// Empty if the bytes are no message.
std::vector<Field> Parse(std::string_view in, int depth = 0) {
  if (depth > kMaxDepth || IsName(in)) return {};
  std::vector<Field> fields;
  while (!in.empty()) {
    const uint64_t tag = TakeVarint(in).value_or(0);
    Field& field = fields.emplace_back();
    field.number = tag >> 3;
    field.type = tag & 7;
    std::optional<uint64_t> value;
    if (field.type == kVarint || field.type == kDelimited) value = TakeVarint(in);
    if (field.type == kFixed32 || field.type == kFixed64) value = field.type == kFixed32 ? 4 : 8;
    if (field.number == 0 || !value || (field.type != kVarint && *value > in.size())) return {};
    field.value = *value;
    if (field.type == kVarint) continue;
    const std::string_view payload = in.substr(0, static_cast<size_t>(*value));
    in.remove_prefix(payload.size());
    if (field.type == kDelimited) field.fields = Parse(payload, depth + 1);
    if (field.fields.empty()) field.bytes = payload;
  }
  return fields;
}

std::string Encode(const std::vector<Field>& fields) {
  std::string out;
  for (const Field& field : fields) {
    AppendVarint(out, field.number << 3 | field.type);
    std::string payload = field.bytes + Encode(field.fields);
    if (field.type == kVarint) AppendVarint(out, field.value);
    if (field.type == kDelimited) AppendVarint(out, payload.size());
    if (field.type != kDelimited) payload.resize(field.type == kFixed32 ? 4 : field.type * 8);
    out += payload;
  }
  return out;
}

struct Site {
  Field& field() const { return (*siblings)[index]; }

  std::vector<Field>* siblings;
  size_t index;
  // The same for fields that the same field numbers lead to, and so of the same type.
  uint64_t path;
};

void ListSites(std::vector<Field>& fields, uint64_t path, std::vector<Site>& sites) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const uint64_t own = path * 1000003 + fields[i].number;
    sites.push_back({&fields, i, own});
    ListSites(fields[i].fields, own, sites);
  }
}

// Any one of `sites` that `fits`. The first site counts if no other does.
template <class Predicate>
const Site& Choose(WireMutator& dice, const std::vector<Site>& sites, Predicate fits) {
  const size_t start = dice.Below(sites.size());
  size_t skipped = dice.Below(8);
  const Site* found = sites.data();
  for (size_t i = 0; i < sites.size(); ++i) {
    const Site& site = sites[(start + i) % sites.size()];
    if (!fits(site)) continue;
    found = &site;
    if (skipped-- == 0) break;
  }
  return *found;
}

void MutateValue(WireMutator& dice, Field& field, const std::vector<Site>& sites) {
  const auto has_name = [](const Site& s) {
    return !s.field().bytes.empty() && IsName(s.field().bytes);
  };
  if (field.type == kVarint) {
    field.value = dice.MutateNumber(field.value);
  } else if (!field.fields.empty() || (field.bytes.empty() && dice.OneIn(2))) {
    // Writers leave out the fields that have their default values.
    Field& added = field.fields.emplace_back();
    added.number = 1 + dice.Below(dice.OneIn(2) ? 3 : 12);
    added.type = dice.OneIn(3) ? kDelimited : kVarint;
    added.value = dice.MutateNumber(0);
  } else if (!IsName(field.bytes)) {
    dice.MutateBytes(field.bytes);
  } else if (dice.OneIn(2)) {
    field.bytes = Choose(dice, sites, has_name).field().bytes;
  } else {
    dice.MutateName(field.bytes);
  }
}

void MutateOnce(WireMutator& dice, std::vector<Field>& message, std::vector<Field>& donor) {
  std::vector<Site> sites;
  ListSites(message, 0, sites);
  if (sites.empty()) return;
  const Site site = sites[dice.Below(sites.size())];
  ListSites(donor, 0, sites);
  Field like = Choose(dice, sites, [&](const Site& s) { return s.path == site.path; }).field();
  const auto position = site.siblings->begin() + static_cast<ptrdiff_t>(site.index);
  switch (dice.Below(10)) {
    case 0:
      site.siblings->erase(position);
      break;
    case 1:
      site.siblings->insert(position, std::move(like));
      break;
    case 2:
      std::swap(*position, (*site.siblings)[dice.Below(site.siblings->size())]);
      break;
    case 3:
    case 4:
    case 5:
      *position = std::move(like);
      break;
    default:
      MutateValue(dice, *position, sites);
  }
}

}  // namespace

std::string WireMutator::MutateMessage(std::string_view message, std::string_view donor) {
  std::vector<Field> fields = Parse(message);
  std::vector<Field> donated = Parse(donor);
  for (size_t left = OneIn(3) ? 2 + Below(3) : 1; left > 0; --left) {
    MutateOnce(*this, fields, donated);
  }
  std::string result = fields.empty() ? std::string(message) : Encode(fields);
  if (fields.empty() || OneIn(30)) MutateBytes(result);
  return result;
}

void WireMutator::MutateBytes(std::string& bytes) {
  const size_t at = Below(bytes.size() + 1);
  const size_t width = OneIn(2) ? 4 : 8;
  std::string number;
  switch (bytes.empty() ? 0 : Below(6)) {
    case 0:
      AppendVarint(number, MutateNumber(bytes.size()));
      bytes.insert(at, number);
      break;
    case 1:
      bytes.erase(at, OneIn(2) ? width : bytes.size());
      break;
    case 2:
    case 3:
      AppendFixed(number, MutateNumber(0), static_cast<int>(width));
      bytes.replace(at / width * width, width, number, 0, bytes.size() - at / width * width);
      break;
    default:
      bytes[at % bytes.size()] = static_cast<char>(OneIn(2) ? Below(256) : Below(8));
  }
}

void WireMutator::MutateName(std::string& name) {
  static constexpr std::array kPieces = {"^",           ":",       ":0",   ":1",       ":2", ":-1",
                                         ":4294967296", ":output", "/",    "../",      "_",  " ",
                                         "-",           ",",       "\xFF", "__proto__"};
  const std::string_view piece = kPieces[Below(kPieces.size())];
  switch (Below(5)) {
    case 0:
      name.insert(0, piece);
      break;
    case 1:
      name = name.substr(0, name.rfind(':')).append(piece);
      break;
    case 2:
      name.resize(Below(name.size() + 1));
      break;
    case 3:
      name = OneIn(4) ? "constructor" : piece;
      break;
    default:
      name.insert(Below(name.size() + 1), std::to_string(static_cast<int64_t>(MutateNumber(0))));
  }
}

uint64_t WireMutator::MutateNumber(uint64_t number) {
  static constexpr std::array kBits = {7, 8, 16, 20, 30, 31, 32, 33, 53, 62, 63};
  switch (Below(5)) {
    case 0:
      return number + Below(5) - 2;
    case 1:
      return uint64_t{Below(6)} - 2;
    case 2:
      // Every dtype, and its reference type.
      return Below(25) + (OneIn(8) ? 100 : 0);
    default:
      const uint64_t edge = (uint64_t{1} << kBits[Below(kBits.size())]) + Below(3) - 1;
      return OneIn(4) ? -edge : edge;
  }
}

size_t Deliver(std::string_view bytes, std::span<uint8_t> to, size_t otherwise) {
  if (bytes.size() > to.size()) return otherwise;
  std::ranges::copy(bytes, to.begin());
  return bytes.size();
}

}  // namespace tensorloom::fuzz
