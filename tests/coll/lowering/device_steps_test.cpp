#include "coll/lowering/device_steps.hpp"

#include <gtest/gtest.h>

#include <map>

namespace fabmark::test {
namespace {

using namespace coll;

/// A letter for each instruction: Launch, Copy, a wait for the Device, Send, Receive, sIgnal, Await a signal.
std::string moved_to_device(const std::string& letters, bool staged) {
  std::array<std::byte, 4096> memory{};
  const Message message{.address = {memory.data()}, .bytes = 8};
  const std::map<char, Instruction> instructions{{'L', instruction::Compute{}},
                                                 {'S', instruction::Send{message}},
                                                 {'R', instruction::AwaitMessage{}},
                                                 {'I', instruction::Signal{}},
                                                 {'A', instruction::AwaitSignal{}}};
  InstructionList list;
  for (const char letter : letters) {
    list.instructions.push_back(instructions.at(letter));
    if (letter == 'R') list.receives.push_back(message);
  }
  const StageIn pinned = [&](Message& each) { each.address = {&memory[1024]}; };
  std::string moved;
  for (const Instruction& each : move_to_device(list, staged ? pinned : nullptr).instructions) {
    if (const auto* work = std::get_if<instruction::OnDevice>(&each)) moved += "LCD"[work->index()];
    for (const auto& [letter, kind] : instructions)
      moved.append(kind.index() == each.index() ? 1 : 0, letter);
  }
  return moved;
}

TEST(DeviceSteps, WaitOnlyBeforeTellingOthersOrChangingStream) {
  EXPECT_EQ(moved_to_device("LALRLISL", false), "LALRLDISLD");
  EXPECT_EQ(moved_to_device("RRL", true), "RCRCDLD");
}

TEST(DeviceSteps, CopyEachDirectionOnAStreamOfItsOwn) {
  const Message message{.bytes = 8};
  const InstructionList list{{instruction::Send{message}, instruction::AwaitMessage{}}, {message}};
  std::vector<compute::DeviceStream> streams;
  for (const Instruction& each : move_to_device(list, [](Message&) {}).instructions) {
    if (const auto* copy = std::get_if<instruction::Copy>(std::get_if<instruction::OnDevice>(&each)))
      streams.push_back(copy->stream);
  }
  EXPECT_EQ(streams, (std::vector{compute::DeviceStream::to_host, compute::DeviceStream::to_device}));
}

TEST(DeviceSteps, CopyTheSameBytesOnceUnlessTheyMayHaveChanged) {
  EXPECT_EQ(moved_to_device("LSIS", true), "LDCDSIS");
  EXPECT_EQ(moved_to_device("RS", true), "RCDS");
  EXPECT_EQ(moved_to_device("RLS", true), "RCDLDCDS");
  EXPECT_EQ(moved_to_device("SAS", true), "CDSACDS");
}

}  // namespace
}  // namespace fabmark::test
