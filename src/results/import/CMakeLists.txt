fabmark_component(import USES fabmark_schema)
target_link_libraries(fabmark_import PRIVATE libcsv nlohmann_json::nlohmann_json)
