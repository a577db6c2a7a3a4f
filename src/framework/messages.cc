#include "framework/messages.h"

#include <google/protobuf/stubs/common.h>

#include "base/error.h"

namespace tensorloom {
namespace {

// Protobuf's own limit.
constexpr int kMaxDepth = 100;

// What a delimited field holds. The first few are those of MessageType.
enum Contents : uint8_t {
  kAttrValue,
  kBundleEntry,
  kBundleHeader,
  kGraphDef,
  kOpDef,
  kTensor,
  kArgAttrs,
  kArgAttrsEntry,
  kArgDef,
  kAttrDef,
  kAttrEntry,
  kDim,
  kDtypeAndShape,
  kFunctionDef,
  kLibrary,
  kListValue,
  kNameAttrList,
  kNodeDef,
  kShape,
  kSlice,
  kTexts,
  kVersionDef,
  kOtherMessage,
  // These are not messages.
  kText,
  kVarints,
  kFloats,
  kDoubles,
};

constexpr const char* kNames[] = {"AttrValue", "BundleEntryProto", "BundleHeaderProto", "GraphDef",
                                  "OpDef",     "TensorProto"};

template <int... kNumbers>
constexpr uint32_t kFields = ((1U << kNumbers) | ...);

struct Rule {
  Contents message;
  Contents contents;
  // A bit for each field's number, as in proto/.
  uint32_t fields;
};

constexpr Rule kRules[] = {
    {kAttrEntry, kText, kFields<kMapKey>},
    {kAttrEntry, kAttrValue, kFields<kMapValue>},
    {kNodeDef, kText, kFields<1, 2, 3, 4>},
    {kNodeDef, kAttrEntry, kFields<5>},
    {kNodeDef, kOtherMessage, kFields<6, 7>},
    {kAttrValue, kListValue, kFields<1>},
    {kAttrValue, kShape, kFields<7>},
    {kAttrValue, kTensor, kFields<8>},
    {kAttrValue, kText, kFields<9>},
    {kAttrValue, kNameAttrList, kFields<10>},
    {kListValue, kVarints, kFields<3, 5, 6>},
    {kListValue, kFloats, kFields<4>},
    {kListValue, kShape, kFields<7>},
    {kListValue, kTensor, kFields<8>},
    {kListValue, kNameAttrList, kFields<9>},
    {kShape, kDim, kFields<2>},
    {kDim, kText, kFields<2>},
    {kTensor, kShape, kFields<2>},
    {kTensor, kFloats, kFields<5, 9>},
    {kTensor, kDoubles, kFields<6, 12>},
    {kTensor, kVarints, kFields<7, 10, 11, 13, 16, 17>},
    {kTensor, kOtherMessage, kFields<14, 15>},
    {kNameAttrList, kText, kFields<1>},
    {kNameAttrList, kAttrEntry, kFields<2>},
    {kOpDef, kText, kFields<1, 5, 6, 20>},
    {kOpDef, kArgDef, kFields<2, 3>},
    {kOpDef, kAttrDef, kFields<4>},
    {kOpDef, kTexts, kFields<8>},
    {kArgDef, kText, kFields<1, 2, 4, 5, 6>},
    {kArgDef, kDtypeAndShape, kFields<7>},
    {kArgDef, kOtherMessage, kFields<17>},
    {kDtypeAndShape, kShape, kFields<2>},
    {kAttrDef, kText, kFields<1, 2, 4>},
    {kAttrDef, kAttrValue, kFields<3, 7>},
    {kGraphDef, kNodeDef, kFields<1>},
    {kGraphDef, kLibrary, kFields<2>},
    {kGraphDef, kVersionDef, kFields<4>},
    {kGraphDef, kOtherMessage, kFields<5>},
    {kVersionDef, kVarints, kFields<3>},
    {kLibrary, kFunctionDef, kFields<1>},
    {kLibrary, kTexts, kFields<2, 3>},
    {kFunctionDef, kOpDef, kFields<1>},
    {kFunctionDef, kNodeDef, kFields<3>},
    {kFunctionDef, kTexts, kFields<4, 6>},
    {kFunctionDef, kAttrEntry, kFields<5>},
    {kFunctionDef, kArgAttrsEntry, kFields<7>},
    {kFunctionDef, kOtherMessage, kFields<8>},
    {kArgAttrsEntry, kArgAttrs, kFields<kMapValue>},
    {kArgAttrs, kAttrEntry, kFields<1>},
    {kTexts, kText, kFields<1, 2>},
    {kBundleHeader, kVersionDef, kFields<3>},
    {kBundleEntry, kShape, kFields<2>},
    {kBundleEntry, kSlice, kFields<7>},
    {kSlice, kOtherMessage, kFields<1>},
};

bool Holds(std::string_view bytes, Contents contents, int depth) {
  switch (contents) {
    case kText:
      return google::protobuf::internal::IsStructurallyValidUTF8(bytes.data(),
                                                                 static_cast<int>(bytes.size()));
    case kFloats:
      return bytes.size() % sizeof(float) == 0;
    case kDoubles:
      return bytes.size() % sizeof(double) == 0;
    case kVarints:
      for (uint64_t value = 0; !bytes.empty();) {
        if (!TakeVarint(bytes, value)) return false;
      }
      return true;
    default:
      break;
  }
  if (depth > kMaxDepth) return false;
  for (WireField field; TakeField(bytes, field);) {
    if (field.type != WireType::kDelimited || field.number >= 32) continue;
    for (const Rule& rule : kRules) {
      if (rule.message != contents || (rule.fields >> field.number & 1) == 0) continue;
      if (!Holds(field.contents, rule.contents, depth + 1)) return false;
      break;
    }
  }
  return bytes.empty();
}

}  // namespace

bool IsWellFormed(std::string_view bytes, MessageType type) {
  return bytes.size() <= INT32_MAX && Holds(bytes, static_cast<Contents>(type), 0);
}

WireMessage ParseMessage(std::string_view bytes, MessageType type) {
  const char* name = kNames[static_cast<int>(type)];
  TL_REQUIRE(bytes.size() <= INT32_MAX, "A ", name, " cannot be larger than 2 GB");
  TL_REQUIRE(IsWellFormed(bytes, type), "These ", bytes.size(), " bytes are not a valid ", name,
             ": they are cut off, damaged or of another format");
  return WireMessage(bytes);
}

}  // namespace tensorloom
