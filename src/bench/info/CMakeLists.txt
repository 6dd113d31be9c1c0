fabmark_component(info USES fabmark_loops)
