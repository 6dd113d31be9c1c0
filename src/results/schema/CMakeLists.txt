fabmark_component(schema USES fabmark_util)
target_link_libraries(fabmark_schema PRIVATE libcsv nlohmann_json::nlohmann_json)
