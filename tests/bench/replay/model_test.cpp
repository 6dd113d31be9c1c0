#include <gmock/gmock.h>

#include "results/workload/training_step.hpp"
#include "support/errors.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

using results::Model;
using results::TrainingOptions;
using results::Workload;

// The sizes of Llama 2 7B and of Mixtral 8x7B, and the numbers of parameters that their checkpoints have.
constexpr std::string_view dense_7b =
    R"({"model_type": "llama", "hidden_size": 4096, "intermediate_size": 11008,
  "num_attention_heads": 32, "num_hidden_layers": 32, "vocab_size": 32000, "max_position_embeddings": 4096})";
constexpr std::string_view experts_8x7b =
    R"({"model_type": "mixtral", "hidden_size": 4096, "intermediate_size": 14336,
  "num_attention_heads": 32, "num_key_value_heads": 8, "num_hidden_layers": 32, "vocab_size": 32000,
  "num_local_experts": 8, "num_experts_per_tok": 2})";
constexpr double dense_parameters = 6'738'415'616;
constexpr double experts_parameters = 46'702'792'704;

/// Written and read again.
Workload step_of(std::string_view config, const TrainingOptions& options) {
  return Workload::parse(training_step(Model::parse(config, "config.json"), options).text(), "step");
}

double reduced_gradients(const Workload& step) {
  double elements = 0;
  for (const Workload::Operation& operation : step.operations) {
    if (operation.collective != "allreduce") continue;
    const std::size_t groups = step.groups.at(operation.group).size();
    elements += static_cast<double>(groups * operation.repeat) * std::stod(operation.options[0].value) / 2;
  }
  return elements;
}

TEST(Model, ReducesTheGradientOfEveryParameterOnce) {
  EXPECT_EQ(Model::parse(dense_7b, "").parameters(), dense_parameters);
  EXPECT_EQ(Model::parse(experts_8x7b, "").parameters(), experts_parameters);
  EXPECT_EQ(reduced_gradients(step_of(dense_7b, {.data = 4})), dense_parameters);
  EXPECT_NEAR(reduced_gradients(step_of(dense_7b, {.tensor = 8, .data = 4})) / dense_parameters, 1, 0.001);
  EXPECT_EQ(reduced_gradients(step_of(experts_8x7b, {.data = 8})), experts_parameters);
  EXPECT_NEAR(
      reduced_gradients(step_of(experts_8x7b, {.tensor = 2, .data = 16, .expert = 8})) / experts_parameters,
      1, 0.001);
}

TEST(Model, HasEachLayersCollectivesInTheirGroups) {
  const Workload step = step_of(experts_8x7b, {.tensor = 2, .data = 4, .expert = 2, .tokens = 1024});
  using Groups = std::vector<std::vector<int>>;
  EXPECT_EQ(step.groups.at("tensor"), (Groups{{0, 1}, {2, 3}, {4, 5}, {6, 7}}));
  EXPECT_EQ(step.groups.at("data"), (Groups{{0, 2, 4, 6}, {1, 3, 5, 7}}));
  EXPECT_EQ(step.groups.at("expert"), (Groups{{0, 2}, {1, 3}, {4, 6}, {5, 7}}));
  EXPECT_EQ(step.groups.at("expert-data"), (Groups{{0, 4}, {1, 5}, {2, 6}, {3, 7}}));
  EXPECT_EQ(std::ranges::count(step.operations, "dispatch", &Workload::Operation::name), 2 * 32);
  EXPECT_EQ(std::ranges::count(step.operations, "tensor-allgather", &Workload::Operation::name), 2 * 32 + 2);
  const auto dispatch = std::ranges::find(step.operations, "dispatch", &Workload::Operation::name);
  EXPECT_EQ(dispatch->options[0].value, std::to_string(1024 / 2 * 2 * 4096 * 2));
}

TEST(Model, ComputesSixOperationsForEachParameterAndToken) {
  const Workload step = step_of(dense_7b, {.tensor = 2, .data = 2, .tokens = 64, .tflops = 100});
  double microseconds = step.final_compute_us;
  for (const Workload::Operation& operation : step.operations) microseconds += operation.compute_us;
  EXPECT_NEAR(microseconds * 100e6 * 2 / (6 * dense_parameters * 64), 1, 0.02);
}

TEST(Model, WhatTheFormulasDoNotCoverIsRefusedByName) {
  const auto with = [](std::string_view from, std::string_view to) {
    return [=] { step_of(replaced(experts_8x7b, {{from, to}}), {.data = 2}); };
  };
  EXPECT_THAT(with("mixtral", "deepseek_v3"), refuses("config.json: model_type 'deepseek_v3'"));
  EXPECT_THAT(with("\"vocab_size\"", "\"n_shared_experts\": 1, \"vocab_size\""), refuses("n_shared_experts"));
  EXPECT_THAT(with("\"hidden_size\"", "\"d_model\""), refuses("has no hidden_size"));
  EXPECT_THAT(with("14336", "-1"), refuses("intermediate_size"));
  EXPECT_THAT(with("}", ""), refuses("not valid JSON"));
  EXPECT_THAT([] { step_of(dense_7b, {.tensor = 3}); }, refuses("num_attention_heads"));
  EXPECT_THAT([] { step_of(experts_8x7b, {.data = 2, .expert = 4}); }, refuses("does not divide --dp"));
}

}  // namespace
}  // namespace fabmark::test
