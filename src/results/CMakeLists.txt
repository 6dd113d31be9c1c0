fabmark_component(results SOURCES columns.cpp formats.cpp output_file.cpp table.cpp USES fabmark_core)
target_link_libraries(fabmark_results PRIVATE libcsv nlohmann_json::nlohmann_json)
