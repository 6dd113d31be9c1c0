fabmark_component(gate USES fabmark_compare fabmark_cli)
