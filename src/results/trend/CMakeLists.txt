fabmark_component(trend USES fabmark_gate fabmark_html)
