fabmark_component(accept USES fabmark_gate fabmark_html)
target_link_libraries(fabmark_accept PRIVATE PkgConfig::tomlplusplus)
