#include "results/workload/model.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/text_file.hpp"

namespace fabmark::results {
namespace {

using Config = nlohmann::json;

constexpr std::array covered_types{"llama", "mistral", "qwen2",   "qwen3",     "phi3",
                                   "gemma", "olmo2",   "mixtral", "qwen3_moe", "olmoe"};

/// Keys that, unless they are 0 or empty, describe layers that the formulas lack.
constexpr std::array uncovered_keys{"kv_lora_rank", "n_shared_experts", "shared_expert_intermediate_size",
                                    "first_k_dense_replace", "mlp_only_layers"};

bool has(const Config& config, const char* key) { return config.contains(key) && !config[key].is_null(); }

std::uint64_t size_in(const Config& config, const char* key, std::uint64_t otherwise = 0) {
  constexpr std::uint64_t most = 100'000'000;
  if (!has(config, key) && otherwise != 0) return otherwise;
  if (!has(config, key)) fail<UsageError>("it has no {}", key);
  const Config& value = config[key];
  if (!value.is_number_unsigned() || value == 0 || value > most)
    fail<UsageError>("{} is not a whole number from 1 to {}", key, most);
  return value;
}

std::string text_in(const Config& config, const char* key) {
  return has(config, key) && config[key].is_string() ? config[key].get<std::string>() : "";
}

void require_covered(const Config& config, const std::string& type) {
  if (type.empty()) fail<UsageError>("it has no model_type, as the config.json of a Hugging Face model has");
  if (std::ranges::count(covered_types, type) == 0) {
    fail<UsageError>("model_type '{}' is not covered. The formulas hold for {}", excerpt(type),
                     joined(covered_types, ", "));
  }
  for (const char* key : uncovered_keys) {
    if (has(config, key) && config[key] != 0 && !config[key].empty())
      fail<UsageError>(
          "{} is not covered: the formulas have plain attention, and no shared experts or layers that differ",
          key);
  }
  if (size_in(config, "decoder_sparse_step", 1) != 1)
    fail<UsageError>("decoder_sparse_step is not covered: the formulas have experts in every layer");
}

Model model_of(const Config& config) {
  const std::string type = text_in(config, "model_type");
  require_covered(config, type);
  Model model;
  model.layers = size_in(config, "num_hidden_layers");
  if (model.layers > 1000) fail<UsageError>("num_hidden_layers is above the limit of 1000");
  model.hidden = size_in(config, "hidden_size");
  model.heads = size_in(config, "num_attention_heads");
  model.key_value_heads = size_in(config, "num_key_value_heads", model.heads);
  model.head_size = size_in(config, "head_dim", model.hidden / model.heads);
  model.vocabulary = size_in(config, "vocab_size");
  model.longest_sequence = size_in(config, "max_position_embeddings", UINT64_MAX);
  model.intermediate = size_in(config, type == "qwen3_moe" ? "moe_intermediate_size" : "intermediate_size");
  model.ties_embeddings =
      has(config, "tie_word_embeddings") ? config["tie_word_embeddings"] == true : type == "gemma";
  if (type == "mixtral" || type.ends_with("moe") || has(config, "num_local_experts") ||
      has(config, "num_experts")) {
    model.experts = size_in(config, has(config, "num_experts") ? "num_experts" : "num_local_experts");
    model.experts_per_token = size_in(config, "num_experts_per_tok");
    if (model.experts_per_token > model.experts)
      fail<UsageError>("num_experts_per_tok is above the number of experts");
  }
  const std::string element = text_in(config, has(config, "dtype") ? "dtype" : "torch_dtype");
  if (element == "float16") model.type = DataType::fp16;
  if (element == "float32") model.type = DataType::fp32;
  return model;
}

}  // namespace

Model Model::parse(std::string_view json, const std::string& file) {
  Model model;
  FilePlace{file}.name_in_errors([&] {
    try {
      model = model_of(Config::parse(json));
    } catch (const Config::exception& error) {
      fail<UsageError>("not valid JSON: {}", text_after(error.what(), "]").value_or(""));
    }
  });
  return model;
}

double Model::parameters() const {
  const double layer = attention() + std::max(real(experts), 1.0) * feed_forward() + router() + 2 * norm();
  return real(layers) * layer + (ties_embeddings ? 1 : 2) * embedding() + norm();
}

}  // namespace fabmark::results
