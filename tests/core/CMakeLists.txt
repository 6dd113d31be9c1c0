fabmark_test(core SOURCES units_test.cpp)
