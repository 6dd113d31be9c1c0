fabmark_test(SOURCES device_steps_test.cpp USES fabmark_lowering)
