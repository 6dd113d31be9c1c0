fabmark_component(harness USES fabmark_cli fabmark_schema nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
