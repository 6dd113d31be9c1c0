fabmark_component(gate SOURCES gate.cpp launcher.cpp pairs.cpp USES fabmark_compare fabmark_cli)
