#include "tensor/weight_store.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace tensorloom {
namespace {

class WeightStoreTest : public testing::Test {
 protected:
  struct Form final : Object {
    Tensor value = Tensor::Zeros(DType::kFloat32, {4});
  };

  static Ref<PreparedWeight> Prepare(const char* transform, std::span<const Tensor> inputs) {
    auto entry = MakeRef<PreparedWeight>(transform, inputs);
    entry->Keep(MakeRef<Form>(), 16);
    return entry;
  }

  void TearDown() override { EXPECT_EQ(PreparedWeight::total_bytes(), before_); }

  size_t before_ = PreparedWeight::total_bytes();
  std::vector<Tensor> inputs_ = {Tensor::Zeros(DType::kFloat32, {6}),
                                 Tensor::Zeros(DType::kFloat32, {6})};
};

TEST_F(WeightStoreTest, FindsAnEntryByItsTransformAndEveryInput) {
  const Ref<PreparedWeight> entry = Prepare("fold", inputs_);
  EXPECT_EQ(PreparedWeight::Find("fold", inputs_).get(), entry.get());
  EXPECT_FALSE(PreparedWeight::Find("pack", inputs_));
  for (const Tensor& other : {inputs_[1].Clone(), inputs_[1].Reshaped({2, 3}),
                              inputs_[1].Reinterpreted(DType::kInt32, {6})}) {
    EXPECT_FALSE(PreparedWeight::Find("fold", {{inputs_[0], other}}));
  }
  EXPECT_TRUE(inputs_[0].is_exclusive());
}

TEST_F(WeightStoreTest, AWriteToAnyInputEmptiesItForGood) {
  const Ref<PreparedWeight> entry = Prepare("fold", inputs_);
  inputs_[1].mutable_data<float>()[0] = 1;
  EXPECT_FALSE(entry->IsFor(inputs_));
  EXPECT_FALSE(PreparedWeight::Find("fold", inputs_));
  entry->Keep(MakeRef<Form>(), 16);
  EXPECT_FALSE(entry->form());
}

TEST_F(WeightStoreTest, WhatWasPreparedFromAFormGoesWithIt) {
  const Ref<PreparedWeight> folded = Prepare("fold", {{inputs_[0], inputs_[0]}});
  Prepare("pack", {&static_cast<Form&>(*folded->form()).value, 1})->LeaveWithInputs();
  EXPECT_EQ(PreparedWeight::total_bytes(), before_ + 32);
  inputs_.clear();
  EXPECT_EQ(PreparedWeight::total_bytes(), before_);
}

TEST_F(WeightStoreTest, TheLatestGivesWayFirstAndCanBeKeptAgain) {
  const Ref<PreparedWeight> first = Prepare("first", inputs_);
  const Ref<PreparedWeight> second = Prepare("second", {});
  EXPECT_TRUE(PreparedWeight::GiveWay());
  EXPECT_TRUE(first->form());
  EXPECT_FALSE(second->form());
  PreparedWeight::Find("second", {})->Keep(MakeRef<Form>(), 16);
  EXPECT_TRUE(second->form());
}

TEST_F(WeightStoreTest, FindsEachOfManyEntriesUntilItGoes) {
  std::vector<Ref<PreparedWeight>> entries(2000);
  for (size_t i = 0; i < entries.size(); ++i)
    entries[i] = Prepare(std::to_string(i).c_str(), inputs_);
  for (size_t i = 0; i < entries.size(); i += 2) entries[i] = {};
  for (size_t i = 0; i < entries.size(); ++i) {
    EXPECT_EQ(PreparedWeight::Find(std::to_string(i), inputs_).get(), entries[i].get());
  }
}

TEST_F(WeightStoreTest, AnInputHoldsOnlyAFewEntries) {
  for (const char* transform : {"a", "b", "c", "d", "e", "f"}) {
    Prepare(transform, inputs_)->LeaveWithInputs();
  }
  EXPECT_FALSE(PreparedWeight::Find("a", inputs_));
  EXPECT_TRUE(PreparedWeight::Find("f", inputs_));
  inputs_.clear();
}

}  // namespace
}  // namespace tensorloom
