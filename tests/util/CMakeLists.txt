fabmark_test(SOURCES text_file_test.cpp units_test.cpp)
