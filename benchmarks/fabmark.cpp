#include "cli/commands.hpp"

int main(int argc, char** argv) {
  const std::vector<fabmark::cli::Command> commands{
#include "commands.inc"  // written by CMakeLists.txt
  };
  return fabmark::cli::run_command(argc, argv, commands);
}
