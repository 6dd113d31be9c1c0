fabmark_component(html USES fabmark_compare)
