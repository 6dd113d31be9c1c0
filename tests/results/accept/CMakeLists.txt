fabmark_test(SOURCES accept_test.cpp USES fabmark_util nlohmann_json::nlohmann_json RUNS fabmark-accept)
