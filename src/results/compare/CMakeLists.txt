fabmark_component(compare USES fabmark_import)
