// The C++ class of one op, as text.
#pragma once

#include <string>
#include <vector>

#include "framework/op_signature.h"

namespace tensorloom::generator {

class OpClass {
 public:
  // `op` must outlive this.
  explicit OpClass(const OpSignature& op);

  // For the header: nothing in it instantiates a template, so that hundreds parse quickly.
  std::string Declaration() const;
  // For the source file: the constructors.
  std::string Definition() const;

 private:
  std::string SetterName(const AttrSignature& attr) const;
  std::string AttrsStruct() const;
  std::string StaticSetters() const;
  std::string Conversions() const;
  // The constructor's parameters and their names, without the optional attributes.
  std::string Parameters() const;
  std::string ParameterNames() const;
  std::string AddOpCall() const;

  const OpSignature& op_;
  // The attributes that the inputs do not determine, without and with a default.
  std::vector<const AttrSignature*> required_;
  std::vector<const AttrSignature*> optional_;
};

}  // namespace tensorloom::generator
