fabmark_component(gate SOURCES gate.cpp command_runner.cpp pairs.cpp USES fabmark_compare fabmark_cli)
