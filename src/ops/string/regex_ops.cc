// Regular expressions, through RE2 as in TensorFlow: the same syntax, and linear time.
#include <re2/re2.h>

#include "ops/string/strings.h"

namespace tensorloom {
namespace {

// The pattern that a node used last.
struct CompiledPattern {
  explicit CompiledPattern(const Attrs& /*attrs*/) {}
  std::unique_ptr<RE2> regex;
};

// The Static ops take as attributes what the others take as inputs.
std::string_view Argument(const KernelContext& c, std::string_view name, int index) {
  return c.num_inputs() == 1 ? c.attrs().GetString(name) : StringsOf(c.input(index))[0];
}

// Never null, even if empty: RE2 gives a null text another meaning.
re2::StringPiece ToPiece(std::string_view text) {
  return {text.empty() ? "" : text.data(), text.size()};
}

const RE2& RegexOf(const KernelContext& c) {
  const std::string_view pattern = Argument(c, "pattern", 1);
  std::unique_ptr<RE2>& regex = c.State<CompiledPattern>().regex;
  if (!regex || regex->pattern() != pattern) {
    regex = std::make_unique<RE2>(ToPiece(pattern), RE2::Quiet);
  }
  TL_REQUIRE(regex->ok(), "Invalid pattern ", Quoted(pattern), ": ", regex->error());
  return *regex;
}

void RegexShape(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) c.RequireScalar(i);
  UnchangedShape(c);
}

void FullMatchKernel(KernelContext& c) {
  const RE2& regex = RegexOf(c);
  bool* matches = c.Allocate(0).mutable_data<bool>();
  for (const std::string_view text : StringsOf(c.input(0))) {
    *matches++ = regex.Match(ToPiece(text), 0, text.size(), RE2::ANCHOR_BOTH, nullptr, 0);
  }
}

void ReplaceKernel(KernelContext& c) {
  const RE2& regex = RegexOf(c);
  const re2::StringPiece rewrite = ToPiece(Argument(c, "rewrite", 2));
  const bool is_global = c.attrs().GetBool("replace_global");
  MapStrings(c, [&](std::string_view text) {
    std::string result(text);
    if (is_global) {
      RE2::GlobalReplace(&result, regex, rewrite);
    } else {
      RE2::Replace(&result, regex, rewrite);
    }
    return result;
  });
}

}  // namespace

void RegisterRegexOps(OpRegistry& registry) {
  AddStringOp(registry, "RegexFullMatch", RegexShape, FullMatchKernel);
  AddStringOp(registry, "StaticRegexFullMatch", RegexShape, FullMatchKernel);
  AddStringOp(registry, "RegexReplace", RegexShape, ReplaceKernel);
  AddStringOp(registry, "StaticRegexReplace", RegexShape, ReplaceKernel);
}

}  // namespace tensorloom
