fabmark_test(SOURCES units_test.cpp)
