#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/messages.hpp"
#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fabmark;
  using namespace bench;
  using namespace test;
  using namespace fabmark::fuzz;
  const std::optional<ControlMessage> message = decode(as_text(data, size));
  if (!message) return 0;
  const std::string bytes = encode(*message);
  require(bytes.size() == size && encode(decode(bytes).value()) == bytes);

  // A plan that the server accepts asks for room for its largest size, and the sum does not wrap around.
  if (const auto* proposal = std::get_if<Proposal>(&*message)) {
    allow_refusal([&] {
      const RunConfig& config = proposal->config;
      validate(config);
      const BufferSizes sizes = buffer_sizes_for(config, Side::server, {.receive_queue = 1024, .prefix = 40});
      require(sizes.outgoing + sizes.incoming >= config.largest &&
              sizes.outgoing + sizes.incoming < 1ULL << 60);
    });
  }
  return 0;
}
