fabmark_component(import
  SOURCES cells.cpp csv_reader.cpp csv_records.cpp fabtests_table.cpp fabtests_yaml.cpp imb.cpp json_reader.cpp
          lines.cpp nccl.cpp osu.cpp printed_table.cpp read_results.cpp row_stream.cpp
          tool_output.cpp
  USES fabmark_schema)
target_link_libraries(fabmark_import PRIVATE libcsv nlohmann_json::nlohmann_json)
