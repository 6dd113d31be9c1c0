fabmark_component(schema SOURCES columns.cpp formats.cpp output_file.cpp table.cpp USES fabmark_util)
target_link_libraries(fabmark_schema PRIVATE libcsv nlohmann_json::nlohmann_json)
