// What the ops on strings share.
#pragma once

#include <string>
#include <string_view>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {

inline std::span<const std::string_view> StringsOf(const Tensor& tensor) {
  return tensor.values<std::string_view>();
}

// A vector of copies of the strings.
inline Tensor StringVector(std::span<const std::string_view> strings) {
  return Tensor::FromValues({std::ssize(strings)}, strings);
}

// Sets each element of output 0 to `function` of input 0's.
template <class Function>
void MapStrings(KernelContext& c, Function function) {
  Tensor& output = c.Allocate(0);
  size_t index = 0;
  for (const std::string_view text : StringsOf(c.input(0))) {
    output.SetString(index++, function(text));
  }
}

// No string op has a gradient.
inline void AddStringOp(OpRegistry& registry, const char* name, ShapeFunction shape,
                        KernelFunction kernel) {
  registry.Add(name).SetShape(shape).SetKernel(kernel).SetNotDifferentiable();
}

inline constexpr std::string_view kWhitespace = " \t\n\v\f\r";

inline std::string_view StripLeft(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kWhitespace), text.size()));
}

inline std::string_view Strip(std::string_view text) {
  return StripLeft(text.substr(0, text.find_last_not_of(kWhitespace) + 1));
}

// The text in quotes, escaped and cut short, for an error message.
std::string Quoted(std::string_view text);

// Reads a float32, a float64 or an integer of 32 or 64 bits into `tensor[index]`, or copies a
// string there. Returns false if the text is no such number.
bool ParseElement(std::string_view text, Tensor& tensor, size_t index);

// Throws unless `splits` rises from 0 to `num_values`.
void RequireRowSplits(const Dims& splits, size_t num_values);

}  // namespace tensorloom
