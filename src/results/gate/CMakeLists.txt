fabmark_component(gate USES fabmark_compare)
