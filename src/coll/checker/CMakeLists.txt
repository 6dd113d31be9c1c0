fabmark_component(checker SOURCES checker.cpp model.cpp USES fabmark_algorithms)
