#include "results/workload/training_step.hpp"

#include <cmath>
#include <utility>

#include "util/names.hpp"

namespace fabmark::results {
namespace {

void require_divisible(std::string_view option, std::uint64_t degree, std::string_view what,
                       std::uint64_t number) {
  if (number % degree != 0)
    fail<UsageError>("{} {} does not divide {}, which is {}", option, degree, what, number);
}

void require_fit(const Model& model, const TrainingOptions& options) {
  constexpr std::uint64_t most_ranks = 1 << 20;
  if (options.tensor * options.data > most_ranks)
    fail<UsageError>("--tp times --dp is above {} ranks", most_ranks);
  if (options.tensor * options.data == 1)
    fail<UsageError>("one rank has nothing to communicate: give --tp or --dp");
  if (options.expert > 1 && model.experts == 0) fail<UsageError>("--ep: the model has no experts");
  if (options.data % options.expert != 0) {
    fail<UsageError>(
        "--ep {} does not divide --dp {}: the experts are shared out among the data-parallel ranks",
        options.expert, options.data);
  }
  require_divisible("--tp", options.tensor, "num_attention_heads", model.heads);
  require_divisible("--tp", options.tensor, "--tokens", options.tokens);
  require_divisible("--ep", options.expert, "the number of experts", model.experts);
}

/// Groups of `size` ranks that lie `stride` apart.
std::vector<std::vector<int>> strided_groups(std::uint64_t ranks, std::uint64_t size, std::uint64_t stride) {
  std::vector<std::vector<int>> groups(ranks / size);
  for (std::uint64_t rank = 0; rank < ranks; ++rank)
    groups[rank / (size * stride) * stride + rank % stride].push_back(static_cast<int>(rank));
  return groups;
}

/// Walks through the passes as one rank does. Tensor parallelism is Megatron's, with sequence parallelism.
class StepBuilder {
 public:
  StepBuilder(const Model& model, const TrainingOptions& options) : model_(model), options_(options) {
    const std::uint64_t ranks = options.tensor * options.data;
    workload_.ranks = static_cast<int>(ranks);
    const auto add_groups = [&](const char* name, std::uint64_t size, std::uint64_t stride) {
      if (size > 1) workload_.groups[name] = strided_groups(ranks, size, stride);
    };
    add_groups("tensor", options.tensor, 1);
    add_groups("data", options.data, options.tensor);
    add_groups("expert", options.expert, options.tensor);
    if (options.expert > 1)
      add_groups("expert-data", options.data / options.expert, options.tensor * options.expert);
  }

  Workload build() {
    embedding();
    for (std::uint64_t layer = 0; layer < model_.layers; ++layer) attention(), feed_forward();
    output_layer();

    backward_ = true;
    output_layer();
    for (std::uint64_t layer = 0; layer < model_.layers; ++layer) feed_forward(), attention();
    embedding();
    for (Gradients* gradients : {&of_experts_, &of_dense_}) {
      if (gradients->ready >= 1) add_buckets(*gradients, "last-" + gradients->name, gradients->ready, 1);
    }
    workload_.final_compute_us = compute_us_;
    return std::move(workload_);
  }

 private:
  /// Those of one rank that go into the same buckets.
  struct Gradients {
    std::string name;
    std::string group;
    double ready = 0;  ///< elements that are in no bucket yet
  };

  void embedding() {
    if (!backward_) return scatter_activations("tensor", 1);
    gather_activations("tensor", 1);
    add_gradients(of_dense_, model_.embedding() / tensor_);
  }

  void output_layer() {
    if (!backward_) gather_activations("tensor", 1);
    compute(model_.embedding());
    if (!backward_) return;
    scatter_activations("tensor", 1);
    add_gradients(of_dense_, (model_.ties_embeddings ? 0 : model_.embedding() / tensor_) + model_.norm());
  }

  void attention() {
    // Scores and their weighted sum cost a token as much as this many parameters, under a causal mask.
    const std::uint64_t sequence = std::min(options_.tokens, model_.longest_sequence);
    const double scores =
        static_cast<double>(sequence) * static_cast<double>(model_.heads * model_.head_size);
    gather_activations("tensor", 1);
    compute(model_.attention() + scores);
    scatter_activations("tensor", 1);
    add_gradients(of_dense_, model_.attention() / tensor_ + model_.norm());
  }

  void feed_forward() {
    const auto copies = static_cast<double>(model_.experts_per_token);
    const std::string prefix = model_.experts > 0 ? "expert" : "tensor";
    route_tokens("dispatch", copies);
    gather_activations(prefix, copies);
    compute(copies * model_.feed_forward());
    scatter_activations(prefix, copies);
    route_tokens("combine", copies);
    const std::uint64_t own_experts = std::max<std::uint64_t>(model_.experts / options_.expert, 1);
    add_gradients(options_.expert > 1 ? of_experts_ : of_dense_,
                  static_cast<double>(own_experts) * model_.feed_forward() / tensor_);
    add_gradients(of_dense_, model_.router() + model_.norm());
  }

  /// A parameter costs each token two operations forwards, and four backwards.
  void compute(double parameters) {
    const double operations =
        (backward_ ? 4 : 2) * parameters * static_cast<double>(options_.tokens) / tensor_;
    if (options_.tflops) compute_us_ += operations / (*options_.tflops * 1e6);
  }

  void gather_activations(const std::string& prefix, double copies) {
    add({prefix + "-allgather", "allgather", "tensor"}, copies * activations_ / tensor_);
  }

  void scatter_activations(const std::string& prefix, double copies) {
    add({prefix + "-reduce-scatter", "reduce-scatter", "tensor"}, copies * activations_);
  }

  void route_tokens(const std::string& name, double copies) {
    Workload::Operation operation{name, "alltoall", "expert"};
    if (options_.zipf) operation.options.push_back({"zipf", fmt::format("{}", *options_.zipf)});
    if (options_.zipf && name == "combine") operation.options.push_back({"combine", "true"});
    add(std::move(operation), copies * activations_ / tensor_);
  }

  void add_gradients(Gradients& gradients, double elements) {
    if (!backward_) return;
    const std::uint64_t bucket = options_.bucket_bytes / size_of(model_.type);
    gradients.ready += elements;
    const auto full = static_cast<std::uint64_t>(gradients.ready / static_cast<double>(bucket));
    gradients.ready -= static_cast<double>(full * bucket);
    // All the computing so far comes before the first of them.
    if (full > 0) add_buckets(gradients, gradients.name, static_cast<double>(bucket), 1);
    if (full > 1) add_buckets(gradients, gradients.name, static_cast<double>(bucket), full - 1);
  }

  void add_buckets(const Gradients& gradients, const std::string& name, double elements,
                   std::uint64_t count) {
    add({.name = name, .collective = "allreduce", .group = gradients.group, .repeat = count, .async = true},
        elements);
  }

  /// Leaves out an operation whose groups would have one rank.
  void add(Workload::Operation operation, double elements) {
    if (!workload_.groups.contains(operation.group)) return;
    const double bytes = std::floor(elements) * static_cast<double>(size_of(model_.type));
    if (bytes > TiB) fail<UsageError>("{} would be above the largest size, 1T", operation.name);
    operation.options.insert(operation.options.begin(), {{"bytes", fmt::format("{:.0f}", bytes)},
                                                         {"dtype", std::string(name_of(model_.type))}});
    operation.compute_us = std::exchange(compute_us_, 0);
    workload_.operations.push_back(std::move(operation));
  }

  const Model& model_;
  const TrainingOptions& options_;
  const double tensor_ = static_cast<double>(options_.tensor);
  const double activations_ = static_cast<double>(options_.tokens) * static_cast<double>(model_.hidden);
  Workload workload_;
  bool backward_ = false;
  double compute_us_ = 0;  // since the last operation
  Gradients of_dense_{"gradients", "data"};
  Gradients of_experts_{"expert-gradients", "expert-data"};
};

}  // namespace

Workload training_step(const Model& model, const TrainingOptions& options) {
  require_fit(model, options);
  Workload workload = StepBuilder(model, options).build();
  workload.comments = {fmt::format(
      "Training step: {} parameters, tp {}, dp {}, ep {}, {} tokens, {}", format_count(model.parameters()),
      options.tensor, options.data, options.expert, options.tokens,
      options.tflops ? fmt::format("{} TFLOP/s", *options.tflops) : "no computing (see --tflops)")};
  return workload;
}

}  // namespace fabmark::results
